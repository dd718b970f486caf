# shellcheck shell=bash
# shellcheck disable=SC2034  # The scripts that source this file use its variables.
# Finds or installs the tools that the other scripts need. They source this file, which takes them to the
# repository's root. What is installed goes into one cache folder, which can be deleted at any time.

set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${WARPLENS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/warplens}
target_dir=$(realpath -m "${CARGO_TARGET_DIR:-target}")
wasm=wasm32-unknown-unknown
libraries=(warplens-{profile,import,analysis,verdict,present,site})

say() { printf '==> %s\n' "$*" >&2; }
fail() { say "$@" && exit 1; }
has() { command -v "$1" >/dev/null; }

# conda_forge NAME PACKAGE...: makes sure that $cache/NAME holds these packages.
conda_forge() {
    local prefix=$cache/$1 client
    shift
    [[ -f $prefix/packages && $(<"$prefix/packages") == "$*" ]] && return
    client=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "Install micromamba, mamba or conda, with which this script gets from conda-forge: $*"
    say "Installing from conda-forge into $prefix: $*"
    rm -rf "$prefix"
    "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/packages"
}

has_target() { [[ -d $(rustc --print target-libdir --target "$1") ]]; }

declared_rust() { sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml; }

rust_is_recent() {
    local found
    found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) &&
        printf '%s\n' "$(declared_rust)" "$found" | sort --version-sort --check=quiet
}

# Uses the Rust on PATH if it can build the viewer, or rustup can make it so. Else it takes conda-forge's.
use_rust() {
    if rust_is_recent && has cc; then
        has_target $wasm && return
        [[ ! -f $cache/rust/packages ]] && has rustup && timeout 300 rustup target add $wasm && has_target $wasm && return
    fi
    conda_forge rust rust=1.96 rust-std-$wasm=1.96
    export PATH=$cache/rust/bin:$PATH
    if ! has cc; then
        # Only as a last resort: a binary from this compiler looks for its libraries in the cache.
        local machine tools
        machine=$(uname -m)
        tools=$cache/rust/bin/$machine-conda-linux-gnu
        export CC=$tools-cc AR=$tools-ar "CARGO_TARGET_${machine^^}_UNKNOWN_LINUX_GNU_LINKER=$tools-cc"
    fi
}

use_test_tools() {
    conda_forge tools trunk=0.21 actionlint=1.7 shellcheck=0.11 mpich firefox geckodriver
    export PATH=$PATH:$cache/tools/bin WARPLENS_TEST_MPICH=$cache/tools/bin
}

# Sets WARPLENS_TEST_GITS to the folders of the oldest git that the Action supports, and of that of Ubuntu 22.04.
use_old_gits() {
    conda_forge git-2.20 git=2.20
    conda_forge git-2.34 git=2.34
    export WARPLENS_TEST_GITS=$cache/git-2.20/bin:$cache/git-2.34/bin
}

use_python_tools() {
    conda_forge python python=3.11 pip ruff=0.16 mypy=2.3 maturin=1.12
    export PATH=$cache/python/bin:$PATH
}

# Trunk needs the very version that the viewer is built with. Optimising it would take minutes.
use_wasm_bindgen() {
    local version
    version=$(sed -n 's/^wasm-bindgen-cli-support = "=\(.*\)"/\1/p' converter/Cargo.toml)
    export PATH=$cache/bindgen/bin:$PATH
    [[ $(wasm-bindgen --version 2>/dev/null) == "wasm-bindgen $version" ]] ||
        cargo install wasm-bindgen-cli --debug --version "$version" --bin wasm-bindgen --root "$cache/bindgen"
}

# Prints the path of the nsys that comes with Nsight Compute.
find_nsys() {
    conda_forge nsight nsight-compute=2025.3.1.4
    local host=$cache/nsight/nsight-compute-2025.3.1/host
    # To finish a recording, nsys looks for its importer under this name.
    [[ -e $host/host-linux-x64 ]] || ln -sr "$host"/linux-desktop-* "$host/host-linux-x64"
    echo "$host/target-linux-x64/nsys"
}

# Sets CHROMIUM, and installs the packages in e2e/.
use_browser() {
    if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)' 2>/dev/null; then
        conda_forge node nodejs=22
        export PATH=$cache/node/bin:$PATH
    fi
    CHROMIUM=${CHROMIUM:-$(command -v chromium || command -v google-chrome || command -v chromium-browser || true)}
    if [[ -z $CHROMIUM ]]; then
        has apt-get || fail "Install Chromium or Chrome, or set CHROMIUM to its path."
        say "Installing Chromium with apt-get"
        local as_root=(env DEBIAN_FRONTEND=noninteractive)
        ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" apt-get install -qq --no-install-recommends chromium fonts-liberation
        CHROMIUM=$(command -v chromium)
    fi
    export CHROMIUM
    [[ e2e/node_modules/.package-lock.json -nt e2e/package-lock.json ]] || npm ci --prefix e2e >&2
}
