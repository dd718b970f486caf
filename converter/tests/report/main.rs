//! `warplens report` and `warplens serve`. What the pages do in a browser is tested in `e2e/`.

use warplens_site::page::{MANIFEST_ELEMENT, Manifest, Report};
#[path = "../common/mod.rs"]
mod common;
mod page;
mod serve;

const BASE: &str = "nsys/euler/base-1.sqlite.gz";
const SPILL: &str = "nsys/euler/spill.sqlite.gz";

fn between<'a>(text: &'a str, opening: &str, closing: &str) -> &'a str {
    text.split_once(opening).and_then(|(_, rest)| rest.split_once(closing)).unwrap_or_else(|| panic!("no {opening}")).0
}

/// The text of the `<script>` with this id.
fn element<'a>(html: &'a str, id: &str) -> &'a str {
    between(html, &format!(r#"<script id="{id}""#), "</script>").split_once('>').unwrap().1
}

fn manifest(html: &str) -> Report {
    match serde_json::from_str(element(html, MANIFEST_ELEMENT)).unwrap() {
        Manifest::Report(report) => *report,
        Manifest::Site => panic!("it is a site"),
    }
}

/// What `warplens convert` makes of a fixture.
fn converted(trace: &str) -> Vec<u8> {
    use common::Expect;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.wlp");
    common::warplens("convert").arg(common::fixture(trace)).arg("-o").arg(&path).succeeds();
    std::fs::read(path).unwrap()
}
