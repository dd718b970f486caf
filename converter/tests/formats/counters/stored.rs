//! What a .wlp file and a site keep of the counters.

use std::fs;

use warplens_profile::wlp;

use super::{LAYOUTS, RAW, TRACE, diff, joined, layout};
use crate::common::{Expect, fixture, rows, warplens};
use crate::harness::Folder;

#[test]
fn a_wlp_file_keeps_the_figures() {
    let folder = Folder::new();
    let stored = folder.path().join("run.wlp");
    for (name, _) in LAYOUTS {
        warplens("convert").arg(layout(name)).arg("-o").arg(&stored).succeeds();
        assert_eq!(rows("counters", [&stored]), rows("counters", [layout(name)]), "{name}");
    }
    warplens("convert").arg(fixture(TRACE)).arg("--counters").arg(fixture(RAW)).arg("-o").arg(&stored).succeeds();
    assert_eq!(rows("counters", [&stored]), joined(&fixture(RAW)));
}

#[test]
fn no_host_name_path_or_command_line_is_kept() {
    let folder = Folder::new();
    let (stored, site) = (folder.path().join("run.wlp"), folder.path().join("site"));
    for (name, _) in LAYOUTS {
        let input = layout(name);
        warplens("convert").arg(&input).arg("-o").arg(&stored).succeeds();
        let bytes = fs::read(&stored).unwrap();
        let opened = wlp::File::open(&bytes).unwrap();
        let mut publish = warplens("publish");
        publish.arg(&input).arg("--site").arg(&site).args(["--commit", "a1b2c3d", "--branch", "main", "--case", name]);
        let outputs = [
            String::from_utf8_lossy(&opened.summary().unwrap()).into_owned(),
            format!("{:?}", opened.profile().unwrap()),
            warplens("stats").arg(&input).succeeds(),
            diff(&input, &stored).to_string(),
            publish.succeeds(),
        ];
        for output in outputs {
            assert!(output.contains("weno") && !output.contains("canary"), "{name}: {output}");
        }
    }
}
