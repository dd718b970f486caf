//! Mixes a secret into the hashes of host names. Clusters number their nodes, so a plain hash gives the name away.
//!
//! The secret is in the user's home, which the nodes of a cluster share. So ranks that are converted apart, and later
//! runs, still find the same node.

use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use anyhow::{Context, Result};
use warplens_profile::Process;

use crate::output;
use crate::site::hash;

const VARIABLE: &str = "WARPLENS_NODE_KEY";
const FILE: &str = ".local/state/warplens/node-key";

static SECRET: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let given = env::var_os(VARIABLE).filter(|key| !key.is_empty()).map(|key| key.into_encoded_bytes());
    // Without a home, at least the ranks that one machine converts agree.
    let of_this_boot = || fs::read("/proc/sys/kernel/random/boot_id").ok();
    given.or_else(|| stored().ok()).or_else(of_this_boot).unwrap_or_else(|| {
        output::warn(format!("cannot keep a key in ~/{FILE}: set {VARIABLE}, or ranks cannot tell their shared nodes"));
        random().to_vec()
    })
});

pub fn conceal(process: &mut Process) {
    if process.node.is_some() && process.node_key.is_none() {
        process.conceal_node(hash(&[&SECRET]).0 as u32, |node| hash(&[&SECRET, &node.to_le_bytes()]).0 as u32);
    }
}

fn stored() -> Result<Vec<u8>> {
    let path: PathBuf = env::home_dir().context("there is no home")?.join(FILE);
    if !path.exists() {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&random())?;
        // Of many ranks that start at once, the first wins.
        let _ = file.persist_noclobber(&path);
    }
    Some(fs::read(path)?).filter(|secret| !secret.is_empty()).context("it is empty")
}

fn random() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    bytes
}
