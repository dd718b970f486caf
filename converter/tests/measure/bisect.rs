use serde_json::Value;

use crate::Project;
use crate::common::Expect;

impl Project {
    fn bisect(&self, seed: u32) -> Value {
        let first = self.git("rev-list --max-parents=0 HEAD");
        self.run("bisect", seed).args([&first, "HEAD", "--fail-above", "5", "--format", "json"]).json()
    }

    fn hash(&self, place: usize) -> String {
        self.git("rev-list --reverse HEAD").lines().nth(place).unwrap().to_owned()
    }
}

/// `WARPLENS_TEST_TRIALS` asks for more.
#[test]
fn it_finds_a_fifth_more_among_32_commits_and_builds_each_once() {
    let count = std::env::var("WARPLENS_TEST_TRIALS").map_or(20, |text| text.parse().unwrap());
    let is_found = |&seed: &u32| {
        let guilty = 1 + seed as usize * 13 % 32;
        let project = Project::new((0..=32).map(|place| if place < guilty { 10_000 } else { 12_000 }));
        let (before, result, mut builds) = (project.state(), project.bisect(seed), project.log("builds"));
        let count = builds.len();
        builds.sort();
        builds.dedup();
        assert!(builds.len() == count && count <= 8 && project.state() == before, "{builds:?}");
        result["commit"] == project.hash(guilty) && result["comparison"]["verdict"] == "regressed"
    };
    let found = (0..count).filter(is_found).count();
    println!("found in {found} of {count} trials");
    assert!(found as f64 >= 0.95 * f64::from(count));
}

#[test]
fn a_commit_that_does_not_build_is_skipped() {
    let project = Project::new([10_000, 10_000, 0, 0, 10_000, 15_000, 15_000]);
    assert_eq!(project.bisect(1)["commit"], project.hash(5));

    let project = Project::new([10_000, 10_000, 0, 15_000]);
    let result = project.bisect(1);
    assert!(
        result["commit"].is_null() && result["reason"].as_str().unwrap().contains(&project.hash(2)[..7]),
        "{result}"
    );
}

#[test]
fn it_says_when_there_is_no_slowdown_and_when_it_is_spread() {
    let reason = |steps: &[u32]| Project::new(steps.iter().copied()).bisect(1)["reason"].as_str().unwrap().to_owned();
    assert!(reason(&[10_000, 15_000, 9_000]).starts_with("There is no slowdown"));
    assert!(reason(&Vec::from_iter((0..20).map(|place| 10_000 + 200 * place))).contains("spread over several commits"));
}

#[test]
fn it_looks_inside_a_merged_branch() {
    let project = Project::new([10_000]);
    project.git("checkout --quiet -b topic");
    [10_001, 15_000, 15_001].into_iter().for_each(|us| project.commit(us));
    project.git("checkout --quiet -");
    project.git("merge --quiet --no-ff --no-edit topic");
    assert_eq!(project.bisect(1)["commit"], project.git("rev-parse topic~"));
    assert!(project.run("bisect", 1).args(["HEAD", "topic"]).is_refused().contains("name the good commit first"));
}

#[test]
fn a_branch_from_before_a_gain_is_not_blamed_for_lacking_it() {
    let project = Project::new([15_000]);
    project.git("branch docs");
    project.commit(10_000);
    let good = project.git("rev-parse HEAD");
    project.git("checkout --quiet docs");
    [15_000; 4].into_iter().for_each(|us| project.commit(us));
    project.git("checkout --quiet -");
    project.git("merge --quiet --no-edit docs");
    project.commit(15_000);
    let result = project.run("bisect", 1).args([&good, "HEAD", "--format", "json"]).json();
    assert_eq!(result["commit"], project.git("rev-parse HEAD"));
}
