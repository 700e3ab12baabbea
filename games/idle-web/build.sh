#!/bin/bash
# Builds the idle page into target/idle-web, ready for any static file server. Arguments go to
# `cargo build`: pass --release for a page to publish.
source "$(dirname "$0")/../../scripts/lib.sh"

profile=debug
[[ " $* " == *" --release "* ]] && profile=release
target=${CARGO_TARGET_DIR:-target}

cross_cargo wasm32-unknown-unknown build --locked -p savekeep-idle-web --lib "$@"
cargo build --locked -p savekeep-idle-web --features bindgen --bin bindgen --target-dir "$TOOLS/bindgen"
"$TOOLS/bindgen/debug/bindgen" "$target/wasm32-unknown-unknown/$profile/savekeep_idle_web.wasm" "$target/idle-web"
cp games/idle-web/www/* "$target/idle-web"
echo "To play: python3 -m http.server --bind 127.0.0.1 --directory $target/idle-web"
