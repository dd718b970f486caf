//! Any bytes are either refused or give a run whose `.wlp` file holds the same events.

#![no_main]

use libfuzzer_sys::fuzz_target;
use warplens::{Run, Settings};
use warplens_profile::wlp;

fuzz_target!(|bytes: &[u8]| {
    // An Nsight Systems report is handed to nsys, which is not ours to fuzz.
    let settings = Settings { nsys: Some("/nonexistent/nsys".into()), ..Settings::default() };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), bytes).unwrap();

    let Ok(run) = Run::load(&[file.path().to_owned()], &settings) else { return };
    if let (Ok(profile), Ok(written)) = (run.profile(), run.wlp()) {
        assert_eq!(wlp::File::open(&written).unwrap().profile().unwrap().parts, profile.parts);
    }
});
