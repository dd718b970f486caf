//! A history is in commit order, whatever the order of publishing.

use tempfile::TempDir;
use warplens_site::Curve;

use crate::Site;
use crate::common::{Expect, fixture, warplens};

fn curve<'a>(curves: &'a [Curve], title: &str) -> &'a Curve {
    curves.iter().find(|curve| curve.track.title == title).unwrap()
}

#[test]
fn any_order_of_publishing_gives_the_same_history() {
    // The third commit renames kernels, some to each other's names. The fifth is slower. Three commits ran twice.
    let runs = [
        (1, "base-1"),
        (1, "base-2"),
        (2, "base-3"),
        (2, "base-4"),
        (3, "shifted"),
        (4, "shifted"),
        (5, "spill"),
        (6, "hostcopy"),
        (6, "spill"),
    ];
    let folder = TempDir::new().unwrap();
    let wlp = |trace: &str| folder.path().join(format!("{trace}.wlp"));
    for (_, trace) in runs {
        warplens("convert").arg(fixture(&format!("nsys/euler/{trace}.sqlite.gz"))).arg("-o").arg(wlp(trace)).succeeds();
    }
    let history = |order: &[(u32, &str)]| {
        let site = Site::new();
        for (commit, trace) in order {
            let labels =
                [format!("--commit=c{commit}"), format!("--parent=c{}", commit - 1), "--branch=main".to_owned()];
            warplens("publish").arg(wlp(trace)).arg("--site").arg(site.path()).args(labels).succeeds();
        }
        let mut curves = site.curves();
        curves.iter_mut().flat_map(|curve| &mut curve.samples).for_each(|sample| sample.time = 0);
        curves
    };

    let expected = history(&runs);
    let [weno, rusanov] = ["s_weno:833", "s_rusanov:1127"].map(|title| curve(&expected, title));
    assert_eq!(weno.samples.iter().map(|sample| sample.commit.as_str()).collect::<String>(), "c1c2c3c4c5c6");
    assert_eq!(weno.trend.stretches[1].points.start, 4);
    assert_eq!(rusanov.titles().collect::<Vec<_>>(), ["s_rusanov:1127", "s_rusanov:912"]);
    for seed in 0..6 {
        let mut order = runs;
        fastrand::Rng::with_seed(seed).shuffle(&mut order);
        // A re-run comes after the run that it replaces.
        let mut pending = runs.to_vec();
        let order = order.map(|(commit, _)| pending.remove(pending.iter().position(|run| run.0 == commit).unwrap()));
        assert!(history(&order) == expected, "{order:?}");
    }
}

#[test]
fn a_row_that_is_absent_for_a_commit_keeps_its_history() {
    let curves = Site::with_main("base-1 cuda-only base-2").curves();
    let commits: Vec<&str> = curve(&curves, "RHS-WENO").samples.iter().map(|sample| &*sample.commit).collect();
    assert_eq!(commits, ["c1", "c3"]);
}

#[test]
fn history_has_the_figures_of_diff() {
    let curves = Site::with_main("base-1 riemann10").curves();
    let [baseline, run] = ["base-1", "riemann10"].map(|trace| fixture(&format!("nsys/euler/{trace}.sqlite.gz")));
    let diff = warplens("diff").arg(run).arg("--baseline").arg(baseline).args(["--format", "json"]).json();
    let kernel = diff["rows"].as_array().unwrap().iter().find(|row| row["kind"] == "kernel").unwrap();
    for (title, compared) in [("Time per step", &diff["whole"]), (kernel["title"].as_str().unwrap(), kernel)] {
        for (sample, field) in curve(&curves, title).samples.iter().zip(["baseline_ns", "ns"]) {
            assert!((sample.value / compared[field].as_f64().unwrap() - 1.0).abs() < 1e-5, "{title} {field}");
        }
    }
}
