#!/usr/bin/env bash
# Two players see each other move in headless Chromium, and come back after the server is killed.
# Give it a folder to keep screenshots in.
source "$(dirname "$0")/lib.sh"
need_packages chromium chromium-driver python3
cargo test -q --workspace --no-run  # builds the command exactly as the tests do
python3 -B scripts/mud.py "${CARGO_TARGET_DIR:-target}/debug/savekeep" "$@"
