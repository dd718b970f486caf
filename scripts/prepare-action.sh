#!/usr/bin/env bash
# The first step of action.yml: finds or downloads the binary. It needs no root, Docker or Rust.
set -euo pipefail

fail() {
    echo "::error title=warplens::$1"
    exit 2
}

binary=$INPUT_BINARY
if [ -z "$binary" ]; then
    # Inside another composite action, github.action_repository names that one. The path always names this one.
    if [[ $GITHUB_ACTION_PATH =~ /_actions/([^/]+/[^/]+)/ ]]; then
        ACTION_REPOSITORY=${BASH_REMATCH[1]}
    fi
    [ -n "$ACTION_REPOSITORY" ] || fail "An action that is used from a path has no release: give the input binary."
    [ "$(uname -s)" = Linux ] || fail "Releases are for Linux: give the input binary."
    # The version comes from the action's own files, so that it holds for a tag, a branch and a commit alike.
    version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
    archive=warplens-$(uname -m)-linux.tar.gz
    release=$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version
    cd "$(mktemp -d "$RUNNER_TEMP/warplens.XXXXXX")"
    for file in "$archive" "$archive.sha256"; do
        curl --fail --silent --show-error --location --retry 3 --output "$file" "$release/$file" ||
            fail "Cannot download $release/$file: give the input binary."
    done
    sha256sum --check --quiet "$archive.sha256" || fail "$archive does not match its checksum."
    tar -xzf "$archive"
    binary=$PWD/warplens
fi
command -v "$binary" >/dev/null || fail "The input binary names no program that can be run."
echo "binary=$binary" >>"$GITHUB_OUTPUT"

if [ "$GITHUB_EVENT_NAME" = workflow_run ] && [ -z "$INPUT_TRACES$INPUT_ROUNDS$INPUT_BUILD_LOG" ]; then
    echo "fork-data=$(mktemp -d "$RUNNER_TEMP/warplens-fork.XXXXXX")" >>"$GITHUB_OUTPUT"
fi
