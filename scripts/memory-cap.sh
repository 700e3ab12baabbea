#!/usr/bin/env bash
# Small files that claim or expand to huge sizes must be refused within 256 MB of address space.
source "$(dirname "$0")/lib.sh"
tests=$(test_program save-format)
ulimit -v 250000
MALLOC_ARENA_MAX=1 "$tests" small_files_that_claim | grep 'ok. 1 passed'
