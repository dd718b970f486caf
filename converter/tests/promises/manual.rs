//! Runs each `warplens` command that the README and the manual show, as it is written.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use flate2::read::GzDecoder;
use tempfile::{TempDir, tempdir};

use crate::common::{Expect, fixture, mpich, warplens};

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(fixture("../docs")).unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain(["../README.md", "../CONTRIBUTING.md"].map(fixture))
        .collect()
}

/// The lines of a page's code blocks, fenced or indented, that call warplens.
fn commands(page: &str) -> Vec<&str> {
    let mut is_fenced = false;
    let code = page.lines().filter(|line| {
        is_fenced ^= line.starts_with("```");
        is_fenced || line.starts_with("    ")
    });
    code.map(str::trim)
        .filter(|line| line.starts_with("warplens ") || line.starts_with("mpiexec -n 4 warplens "))
        .collect()
}

/// A folder with the files that the examples name.
fn readers_folder() -> TempDir {
    let folder = tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["traces", "bin", ".local/share/bash-completion/completions"] {
        fs::create_dir_all(path(name)).unwrap();
    }
    let inflate = |trace: &str, name: &str| {
        let mut gzipped = GzDecoder::new(fs::File::open(fixture(&format!("nsys/{trace}.sqlite.gz"))).unwrap());
        std::io::copy(&mut gzipped, &mut fs::File::create(path(name)).unwrap()).unwrap();
    };
    inflate("euler/spill", "run.sqlite");
    (0..4).for_each(|rank| inflate(&format!("euler-mpi/slow-rank2/rank{rank}"), &format!("traces/rank{rank}.sqlite")));
    for (trace, name) in [("base-2", "main.wlp"), ("spill", "new.wlp")] {
        warplens("convert").arg(fixture(&format!("nsys/euler/{trace}.sqlite.gz"))).arg("-o").arg(path(name)).succeeds();
    }
    symlink(fixture("nsys/euler/base-1.nsys-rep"), path("run.nsys-rep")).unwrap();
    symlink(fixture(""), path("fixtures")).unwrap();
    symlink(env!("CARGO_BIN_EXE_warplens"), path("bin/warplens")).unwrap();
    // In place of the desktop's browser.
    fs::write(path("bin/xdg-open"), "#!/bin/sh\n").unwrap();
    fs::set_permissions(path("bin/xdg-open"), fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

fn shell(line: &str, folder: &Path) -> Command {
    let nsys = PathBuf::from(std::env::var_os("WARPLENS_TEST_NSYS").unwrap());
    let first = [folder.join("bin"), nsys.parent().unwrap().to_owned(), mpich()];
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    let mut command = Command::new("sh");
    command.args(["-c", &format!("exec {line}")]).current_dir(folder).env("PATH", path).env("HOME", folder);
    command
}

#[test]
#[ignore = "needs nsys and MPI"]
fn every_command_works() {
    let mut count = 0;
    for page in pages() {
        let (text, folder) = (fs::read_to_string(&page).unwrap(), readers_folder());
        for line in commands(&text) {
            println!("{}: {line}", page.display());
            count += 1;
            if line.starts_with("warplens serve") {
                let mut server = shell(line, folder.path()).stdout(Stdio::piped()).spawn().unwrap();
                let url = BufReader::new(server.stdout.take().unwrap()).lines().next();
                server.kill().and_then(|()| server.wait()).unwrap();
                assert!(url.unwrap().unwrap().starts_with("http://127.0.0.1:"));
            } else {
                shell(line, folder.path()).succeeds();
            }
        }
    }
    assert!(count >= 15, "only {count} commands were found");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(file.exists(), "{}: {target}", page.display());
            let is_anchor = |line: &str| {
                line.starts_with('#') && line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-") == anchor
            };
            assert!(
                anchor.is_empty() || fs::read_to_string(file).unwrap().lines().any(is_anchor),
                "{}: {target}",
                page.display()
            );
        }
    }
}
