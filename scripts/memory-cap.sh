#!/usr/bin/env bash
# Small files that claim or expand to huge sizes must be refused within 256 MB of address space.
source "$(dirname "$0")/lib.sh"
tests=$(cargo test -q --workspace --locked --no-run --message-format json |
  grep '/save-format/tests/it/main.rs"' | grep -o '"executable":"[^"]*' | cut -d'"' -f4)
ulimit -v 250000
MALLOC_ARENA_MAX=1 "$tests" small_files_that_claim | grep 'ok. 1 passed'
