//! Any text after the start of a compiler's record is either refused or gives kernels that can be compared.

#![no_main]

use libfuzzer_sys::fuzz_target;
use warplens::{Run, Settings};

/// Makes it a build log.
const START: &[u8] = b"ptxas info    : Compiling entry function 'flux' for 'sm_90'\n";

fuzz_target!(|bytes: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(file.path(), [START, bytes].concat()).unwrap();

    let Ok(run) = Run::load(&[file.path().to_owned()], &Settings::default()) else { return };
    let comparison = warplens_verdict::compare(&run.summary, &[&run.summary], None);
    assert!(comparison.exact.is_empty());
});
