//! What `stats` prints, and the promises of the command line.

use serde_json::Value;
use tempfile::tempdir;
use warplens_analysis::Table;

use crate::common::{Expect, rows, warplens};
use crate::{edited, trace};

const AWKWARD_NAMES: [&str; 6] = [
    "Δt résumé 計算 🚀",
    "a|b *bold* `code` [link](x) @octocat #1",
    "<b>tag</b> </script> &amp;",
    "=1+1",
    "comma, \"quote\"\nnewline",
    "",
];

fn stats(name: &str, flags: &str) -> String {
    warplens("stats").arg(trace(name)).args(flags.split_whitespace()).succeeds()
}

#[test]
fn overview() {
    insta::assert_snapshot!(stats("euler/base-1", ""));
}

#[test]
fn overview_of_cpu_ranks_in_markdown() {
    insta::assert_snapshot!(stats("halo/slow-rank0", "--format markdown"));
}

#[test]
fn awkward_names_stay_text_for_people() {
    let tree = |format| stats("features/graph-nodes", &format!("--table tree --format {format}"));
    insta::assert_snapshot!(tree("text") + "\n" + &tree("markdown"));
}

#[test]
fn awkward_names_stay_whole_for_programs() {
    let in_json = rows("ranges", [trace("features/graph-nodes")]);
    let csv = stats("features/graph-nodes", "--table ranges --format csv");
    let in_csv: Vec<String> =
        csv::Reader::from_reader(csv.as_bytes()).records().map(|row| row.unwrap()[0].to_owned()).collect();
    for name in AWKWARD_NAMES {
        assert!(in_json.iter().any(|row| row["name"] == name), "{name}");
        assert!(in_csv.contains(&name.replace("=1+1", "'=1+1").replace('\n', "\\n").replace('\t', "\\t")), "{name}");
    }
}

#[test]
fn names_cannot_command_a_terminal_or_a_runner() {
    let folder = tempdir().unwrap();
    let sql = "UPDATE NVTX_EVENTS SET text = '::error::' || char(27) || '[2J' || char(10) || '::stop ##[x]' WHERE text = 'TIMESTEP'";
    let path = edited("halo/slow-rank0", folder.path().join("a.sqlite"), sql);
    for flags in [
        ["--format", "text"],
        ["--format", "markdown"],
        ["--format", "json"],
        ["--step", "missing"],
        ["--format=csv", "--table=ranges"],
    ] {
        let outcome = warplens("stats").arg(&path).args(flags).outcome();
        let printed = outcome.stdout + &outcome.stderr;
        assert!(printed.contains("::error::"), "{printed}");
        let is_command =
            |line: &str| line.trim_start().starts_with("::") || line.contains("##[") || line.contains('\x1b');
        assert_eq!(printed.lines().find(|line| is_command(line)), None);
    }
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let is_coloured = |variables: &[&str]| {
        warplens("stats")
            .arg(trace("euler/cuda-only"))
            .envs(variables.iter().map(|name| (name, "1")))
            .succeeds()
            .contains('\x1b')
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured), [false, true, false]);
}

#[test]
fn top_keeps_the_largest_rows() {
    let all = rows("kernels", [trace("euler/cuda-only")]);
    assert!(all.is_sorted_by_key(|row| -row["total_ns"].as_i64().unwrap()));
    assert_eq!(rows("kernels", [trace("euler/cuda-only"), "--top=2".into()]), all[..2]);
}

/// Scripts depend on these. A field may be added, but none may go or change its name.
#[test]
fn json_fields() {
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ");
    let overview: Value = serde_json::from_str(&stats("euler-mpi/one-file", "--format json")).unwrap();
    let mut lines = vec![format!("overview: {}", keys(&overview))];
    lines.extend(["run", "step", "breakdown"].map(|part| format!("{part}: {}", keys(&overview[part]))));

    // CSV has the same fields as JSON but for `source`, which is an object, and shows them even without rows.
    let folder = tempdir().unwrap();
    let stored = crate::convert(&trace("euler-mpi/one-file"), folder.path().join("a.wlp"));
    for table in Table::ALL.map(Table::name) {
        for flags in [&[][..], &["--steady"]] {
            let csv = warplens("stats").arg(&stored).args(["--format=csv", "--table", table]).args(flags).succeeds();
            let fields = csv.lines().next().unwrap().replace(',', " ");
            if let Some(row) = overview["tables"][table].get(0).filter(|_| flags.is_empty()) {
                assert_eq!(keys(row).trim_end_matches(" source"), fields);
            }
            lines.push(format!("{}: {fields}", [&[table], flags].concat().join(" ")));
        }
    }
    insta::assert_snapshot!(lines.join("\n"));
}

/// Workflows depend on these. A flag may be added, but none may go or change its name.
#[test]
fn flags() {
    let commands = [
        "report", "convert", "stats", "diff", "merge", "publish", "prune", "serve", "export", "scaling", "measure",
        "bisect",
    ];
    let flags_of = |command: &str| {
        let help = warplens(command).arg("-h").succeeds();
        let options = help
            .lines()
            .take_while(|line| !line.starts_with("Example"))
            .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let flags = options.filter_map(|line| line.trim_start().split("  ").next());
        format!("{command}\n{}", flags.map(|flag| format!("  {flag}\n")).collect::<String>())
    };
    insta::assert_snapshot!(commands.map(flags_of).concat());
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(warplens("completions").arg(shell).succeeds().contains("exact-names"), "{shell}");
    }
}
