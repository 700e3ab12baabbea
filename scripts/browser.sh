#!/bin/bash
# Builds the library and the idle page for the browser, and tests them in headless Chromium.
# Arguments go to Python's unittest. SCREENSHOT=FILE also keeps a picture of the page.
source "$(dirname "$0")/lib.sh"
need_packages chromium chromium-driver python3

target=${CARGO_TARGET_DIR:-target}
site=$(mktemp -d)
trap 'rm -rf "$site"' EXIT

# A game must build for the browser with no C compiler.
export CC_wasm32_unknown_unknown=false
games/idle-web/build.sh -q >/dev/null
cross_cargo wasm32-unknown-unknown build -q --locked -p savekeep -p savekeep-idle-web --example first --example probe
cargo test -q --locked --workspace --no-run  # builds the command exactly as the tests do

cp "$target"/idle-web/* "$site"
for example in first probe; do
  "$TOOLS/bindgen/debug/bindgen" "$target/wasm32-unknown-unknown/debug/examples/$example.wasm" "$site"
done
SITE=$site SAVEKEEP=$target/debug/savekeep python3 scripts/browser.py "$@"
