//! From a row to its line, in a constructed checkout whose routines have the names of `euler`'s kernels.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{Expect, row, warplens};
use crate::recorded;

struct Checkout(TempDir);

impl Checkout {
    /// `s_weno` has lines 700 to 900, and so two of its three loops. `s_rusanov` has lines 900 to 1600.
    fn new() -> Checkout {
        let checkout = Checkout(TempDir::new().unwrap());
        fs::create_dir(checkout.0.path().join("src")).unwrap();
        checkout.write("m_weno", "S_WENO", (700, 900), "x = 1");
        checkout.write("m_riemann_solvers", "s_rusanov", (900, 1600), "x = 1");
        checkout.git(&["init", "--quiet"]);
        checkout.git(&["remote", "add", "origin", "https://ci:secret@github.com/acme/solver.git"]);
        checkout.commit();
        checkout
    }

    /// `statement` is the routine's third line.
    fn write(&self, module: &str, routine: &str, (first, last): (usize, usize), statement: &str) {
        let (before, body) = ("! private text\n".repeat(first - 3), "y = 2\n".repeat(last - first - 3));
        let text = format!(
            "module {module}\ncontains\n{before}subroutine {routine}\n\n{statement}\n{body}end subroutine\nend\n"
        );
        fs::write(self.0.path().join(format!("src/{module}.fpp")), text).unwrap();
    }

    fn git(&self, arguments: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"];
        Command::new("git").args(identity).args(arguments).current_dir(&self.0).succeeds().trim().to_owned()
    }

    fn commit(&self) -> String {
        self.git(&["add", "."]);
        self.git(&["commit", "--quiet", "--message=Change"]);
        self.git(&["rev-parse", "HEAD"])
    }

    fn diff(&self) -> Command {
        let mut command = warplens("diff");
        command.arg(recorded("euler/spill")).arg("--baseline").arg(recorded("euler/base-1")).current_dir(&self.0);
        command
    }
}

fn rows(mut printed: Value) -> Vec<Value> {
    serde_json::from_value(printed["rows"].take()).unwrap()
}

#[test]
fn a_line_is_given_only_if_it_lies_in_the_routine() {
    let checkout = Checkout::new();
    let table = |table| {
        let mut stats = warplens("stats");
        rows(
            stats
                .arg(recorded("euler/base-1"))
                .args(["--format=json", "--table", table, "--source"])
                .arg(checkout.0.path())
                .json(),
        )
    };
    let (kernels, routines) = (table("kernels"), table("routines"));
    let at = |line: u32| json!({ "file": "src/m_weno.fpp", "line": line });
    assert_eq!(row(&kernels, "m_weno_s_weno_821_gpu")["source"], at(821));
    assert_eq!(row(&kernels, "m_weno_s_weno_940_gpu")["source"], at(700));
    assert_eq!(row(&routines, "m_weno_s_weno")["source"], at(700));
    assert_eq!(row(&kernels, "m_mpi_common_s_pack_655_gpu")["source"], Value::Null);
}

#[test]
fn a_changed_routine_is_marked_and_links_to_its_hunk() {
    let checkout = Checkout::new();
    let base = checkout.git(&["rev-parse", "HEAD"]);
    checkout.write("m_weno", "S_WENO", (700, 900), "x = 3");
    let uncommitted = checkout.diff().args(["--changed-since=HEAD", "--format=markdown"]).succeeds();
    assert!(uncommitted.contains("| `src/m_weno.fpp:833` | changed |"), "{uncommitted}");

    let commit = checkout.commit();
    let changed = rows(checkout.diff().args(["--changed-since=HEAD~", "--format=json"]).json());
    let marks = ["m_weno_s_weno_833_gpu", "m_riemann_solvers_s_rusanov"].map(|name| &row(&changed, name)["changed"]);
    assert_eq!(marks, [true, false]);
    let comment = checkout.diff().args(["--changed-since=HEAD~", "--format=markdown"]).succeeds();
    assert!(comment.contains(&format!("(https://github.com/acme/solver/blob/{commit}/src/m_weno.fpp#L833)")));
    assert!(comment.contains(&format!("/compare/{base}...{commit}#diff-")) && comment.contains("R702)"), "{comment}");

    let on_gitlab = checkout.diff().args(["--repository-url=https://gitlab.com/a/b", "--format=markdown"]).succeeds();
    assert!(on_gitlab.contains(&format!("https://gitlab.com/a/b/-/blob/{commit}/src/m_weno.fpp#L833")));
    assert!(checkout.diff().arg("--changed-since=absent").is_refused().contains("has no commit absent"));
}

#[test]
fn a_file_keeps_the_places_and_nothing_else_of_the_checkout() {
    let (checkout, folder) = (Checkout::new(), TempDir::new().unwrap());
    let wlp = folder.path().join("run.wlp");
    warplens("convert").arg(recorded("euler/base-1")).arg("-o").arg(&wlp).current_dir(&checkout.0).succeeds();
    let kernels = crate::common::rows("kernels", [&wlp]);
    assert_eq!(row(&kernels, "m_weno_s_weno_702_gpu")["source"]["line"], 702);

    let bytes = fs::read(&wlp).unwrap();
    let stored =
        String::from_utf8_lossy(&warplens_profile::wlp::File::open(&bytes).unwrap().summary().unwrap()).into_owned();
    assert!(stored.contains("https://github.com/acme/solver"));
    assert!(!["secret", "private text", checkout.0.path().to_str().unwrap()].iter().any(|text| stored.contains(text)));
}

#[test]
fn a_moved_file_is_changed_only_where_it_was_edited() {
    let checkout = Checkout::new();
    checkout.git(&["mv", "src/m_weno.fpp", "src/moved.fpp"]);
    checkout.commit();
    let result = checkout.diff().args(["--changed-since", "HEAD~", "--format", "json"]).json();
    let weno = row(result["rows"].as_array().unwrap(), "m_weno_s_weno_714_gpu");
    assert_eq!((&weno["source"]["file"], &weno["changed"]), (&json!("src/moved.fpp"), &json!(false)));
}

#[test]
fn a_kernel_in_a_submodule_has_its_line_and_no_source_leaves_all_out() {
    let (library, checkout) = (Checkout::new(), Checkout::new());
    checkout.git(&["rm", "--quiet", "-r", "src"]);
    checkout.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        &library.0.path().to_string_lossy(),
        "lib",
    ]);
    checkout.commit();
    let printed = checkout.diff().args(["--format", "markdown"]).succeeds();
    assert!(printed.contains("`lib/src/m_weno.fpp:833`") && !printed.contains("blob/"), "{printed}");
    assert!(!checkout.diff().args(["--format", "json", "--no-source"]).succeeds().contains("m_weno.fpp"));
}

#[test]
fn another_user_s_checkout_is_read_in_ci_and_elsewhere_not_passed_over_in_silence() {
    let checkout = Checkout::new();
    let outcome = |in_ci: &[(&str, &str)]| {
        checkout.diff().env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").envs(in_ci.to_vec()).outcome()
    };
    assert!(outcome(&[("CI", "true")]).stdout.contains("m_weno.fpp:833"));
    assert!(outcome(&[]).stderr.contains("git refuses this checkout"));
}
