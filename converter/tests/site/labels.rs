//! What a site makes of the names and settings that it is given, and what it keeps to itself.

use std::fs;
use std::path::Path;

use warplens_profile::wlp;
use warplens_verdict::Difference;

use crate::Site;
use crate::common::{Expect, fixture, warplens};

#[test]
fn a_short_hash_is_the_same_commit_and_head_needs_a_checkout() {
    let (site, hash) = (Site::new(), "0123abcd".repeat(5));
    for (trace, commit) in [("halo/base-1", &hash[..7]), ("halo/base-2", &hash), ("halo/base-3", &hash[..12])] {
        site.publish(trace, commit, "main").succeeds();
    }
    let index = site.index();
    assert_eq!((index.by_commit(&index.runs.recent, |_| true).len(), site.curves()[0].samples.len()), (1, 1));
    assert!(site.publish("halo/base-1", "HEAD", "main").current_dir(&site.0).is_refused().contains("give its hash"));
}

#[test]
fn a_run_without_steps_has_a_time_and_an_address_keeps_its_ending() {
    let site = Site::new();
    let mut publish = warplens("publish");
    publish.arg(fixture("rocm/rocprof-csv")).args(["--commit=a", "--branch=main", "--site"]).arg(site.path());
    let printed = publish.args(["--base-url", "https://example.org/solver.git"]).succeeds();
    let entry = &site.index().runs.recent[0];
    assert!(printed.contains("(https://example.org/solver.git/#") && entry.is_per_run && entry.step.is_some());
}

#[test]
fn weak_scaling_is_a_setting_or_else_a_word_of_the_name() {
    let line = |flags: &[&str]| {
        let site = Site::new();
        let printed =
            [1, 2].map(|size| site.publish(&format!("chain/main-{size}"), "a", "main").args(flags).succeeds());
        printed[1].lines().last().unwrap().split(' ').next().unwrap().to_owned()
    };
    let flags: [&[&str]; 3] = [&["--scaling=weak"], &["--case=weak shock"], &["--case=weak shock", "--scaling=strong"]];
    assert_eq!(flags.map(line), ["Weak", "Weak", "Strong"]);
}

#[test]
fn history_marks_where_the_context_changed() {
    let site = Site::new();
    for (number, compiler) in [(1, "24.11"), (2, "24.11"), (3, "25.3")] {
        site.constructed_commit(number, 20, &[1000.0]).arg(format!("--context=compiler={compiler}")).succeeds();
    }
    let marks: Vec<Vec<Difference>> =
        site.curves()[0].samples.iter().map(|sample| sample.differences.clone()).collect();
    let changed = Difference::Named { name: "compiler".into(), before: "24.11".into(), now: "25.3".into() };
    assert_eq!(marks, [vec![], vec![], vec![changed]]);
}

#[test]
fn a_host_name_cannot_be_checked_without_the_user_s_key_and_ranks_still_share_their_node() {
    let site = Site::new();
    let convert = |rank: u32, home: &str| {
        let path = site.0.path().join(format!("{home}-{rank}.wlp"));
        let trace = fixture(&format!("nsys/euler-mpi/slow-rank2/rank{rank}.sqlite.gz"));
        warplens("convert").arg(trace).arg("-o").arg(&path).env("HOME", site.0.path().join(home)).succeeds();
        path
    };
    let node = |path: &Path| {
        wlp::File::open(&fs::read(path).unwrap()).unwrap().directory().unwrap().parts[0].process.node.unwrap()
    };
    let [first, second, guess] = [(0, "own"), (1, "own"), (0, "stranger")].map(|(rank, home)| convert(rank, home));
    assert!(node(&first) == node(&second) && node(&first) != node(&guess));
    assert_eq!(warplens("stats").args([&first, &second]).arg("--format=json").json()["run"]["node_count"], 1);
    assert_eq!(
        warplens("diff").arg(guess).arg("--baseline").arg(first).arg("--format=json").json()["differences"],
        serde_json::json!([])
    );
}
