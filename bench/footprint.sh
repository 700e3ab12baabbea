#!/usr/bin/env bash
# What Savekeep adds to a clean release build of a program that already depends on serde.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cargo init -q --vcs none --name game
cp "$root/Cargo.lock" .
cargo add -q serde --features derive
echo 'use serde as _;' >>src/main.rs

build() {
  rm -rf target
  cargo fetch -q
  SECONDS=0
  CARGO_PROFILE_RELEASE_STRIP=true cargo build -q --release --target-dir target
  echo "$1: $SECONDS s, $(($(wc -c <target/release/game) / 1024)) KiB"
}

build "serde alone"
cargo add -q savekeep --path "$root/savekeep"
cp "$root/savekeep/examples/first.rs" src/main.rs
build "with the first program"
