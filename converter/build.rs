//! Puts the viewer's files in `OUT_DIR`, from where `src/report/shell.rs` takes them into the binary.
//!
//! They are built from `../viewer` and `../www`, unless they come ready-made: from the folder that
//! `WARPLENS_VIEWER` names or, in a packaged crate, which has no sibling crates, from `assets/`.
//!
//! A release build takes the small viewer that users get, which takes minutes to link. Other builds take a larger one
//! that is rebuilt in seconds, unless `WARPLENS_SMALL_VIEWER` is set.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use lzma_rust2::{LzmaOptions, LzmaWriter};
use wasm_bindgen_cli_support::Bindgen;

const WASM: &str = "viewer.lzma";
const UNPACKER: &str = "viewer.unpacker";
const GLUE: &str = "viewer.js";
const STYLE: &str = "viewer.css";
const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let workspace = Path::new("..");
    println!("cargo::rerun-if-env-changed=WARPLENS_VIEWER");
    match env::var_os("WARPLENS_VIEWER") {
        Some(folder) => copy_ready_made(&workspace.join(folder), &out),
        None if workspace.join("viewer/Cargo.toml").exists() => build(workspace, &out),
        None => copy_ready_made(Path::new("assets"), &out),
    }
}

fn copy_ready_made(folder: &Path, out: &Path) -> Result<()> {
    for name in [WASM, UNPACKER, GLUE, STYLE] {
        let path = folder.join(name);
        watch(&path);
        let bytes = fs::read(&path).with_context(|| format!("cannot read the prebuilt {}", path.display()))?;
        fs::write(out.join(name), bytes)?;
    }
    Ok(())
}

fn build(workspace: &Path, out: &Path) -> Result<()> {
    let libraries = ["profile/src", "analysis/src", "verdict/src", "present/src", "site/src"];
    for source in libraries.into_iter().chain(["viewer", "www", "Cargo.toml", "Cargo.lock"]) {
        watch(&workspace.join(source));
    }
    require_target()?;
    // `OUT_DIR` is `target/PROFILE/build/PACKAGE/out`. Up there, the outer profiles share the viewer's builds.
    let target_dir = out.ancestors().nth(4).unwrap_or(out).join("viewer-build");
    println!("cargo::rerun-if-env-changed=WARPLENS_SMALL_VIEWER");
    let is_small = env::var("PROFILE")? == "release" || env::var_os("WARPLENS_SMALL_VIEWER").is_some();
    let (profile, preset) = if is_small { ("viewer", 7) } else { ("viewer-quick", 0) };
    bind(&compile(workspace, "warplens-viewer", profile, &target_dir)?, preset, out)?;
    fs::copy(compile(workspace, "warplens-unpacker", "unpacker", &target_dir)?, out.join(UNPACKER))?;
    fs::write(out.join(STYLE), unindented(&fs::read_to_string(workspace.join("www/base.css"))?))?;
    Ok(())
}

fn require_target() -> Result<()> {
    let output = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    ensure!(
        Path::new(String::from_utf8(output.stdout)?.trim()).is_dir(),
        "the viewer needs Rust's {TARGET} target: run `rustup target add {TARGET}`, \
         or build with `scripts/cargo.sh`, which finds a toolchain that has it"
    );
    Ok(())
}

fn compile(workspace: &Path, package: &str, profile: &str, target_dir: &Path) -> Result<PathBuf> {
    // Panic messages name source files, and every report carries them: keep the builder's folders out.
    let private = env::home_dir().into_iter().chain(env::var_os("CARGO_HOME").map(PathBuf::from));
    let mut flags: Vec<String> = private.map(|folder| format!("--remap-path-prefix={}=~", folder.display())).collect();
    // Leptos then shares code between views, which takes 7% off the download.
    flags.push("--cfg=erase_components".to_owned());
    let status = Command::new(env::var("CARGO")?)
        .current_dir(workspace)
        .args(["rustc", "--locked", "--package", package, "--profile", profile, "--target", TARGET])
        // Cargo skips link-time optimisation for a crate that is an `rlib` too.
        .args(["--lib", "--crate-type", "cdylib"])
        .arg("--target-dir")
        .arg(target_dir)
        // This also replaces the outer build's flags, which are meant for another target.
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the viewer did not build");
    Ok(target_dir.join(TARGET).join(profile).join(package.replace('-', "_")).with_extension("wasm"))
}

/// `preset` is LZMA's level.
fn bind(wasm: &Path, preset: u32, out: &Path) -> Result<()> {
    // A classic script, unlike a module, runs before the rest of a long page is parsed.
    let mut bound = Bindgen::new()
        .input_path(wasm)
        .no_modules(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate_output()?;
    fs::write(out.join(GLUE), unindented(bound.js()))?;
    let wasm = bound.wasm_mut().emit_wasm();
    let mut writer =
        LzmaWriter::new_use_header(Vec::new(), &LzmaOptions::with_preset(preset), Some(wasm.len() as u64))?;
    writer.write_all(&wasm)?;
    fs::write(out.join(WASM), writer.finish()?)?;
    Ok(())
}

/// Not every server compresses text, and a report on disk is not compressed either.
fn unindented(source: &str) -> String {
    source.lines().flat_map(|line| [line.trim_start(), "\n"]).collect()
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
