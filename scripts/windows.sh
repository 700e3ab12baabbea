#!/usr/bin/env bash
# Runs the tests of the folder and SQLite storages as Windows programs, under Wine.
source "$(dirname "$0")/lib.sh"
need_packages wine wine64 gcc-mingw-w64-x86-64-win32

work=$(mktemp -d)
export WINEPREFIX="$work/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LC_ALL=C.UTF-8
trap 'wineserver --kill || true; rm -rf "$work"' EXIT
wineboot --init 2>"$work/wineboot.log" || { cat "$work/wineboot.log"; exit 1; }

# Rust's standard library gets its random numbers from a function that Wine 8 lacks.
x86_64-w64-mingw32-gcc -shared -x c - -ladvapi32 \
  -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE bytes, SIZE_T length) {
    return RtlGenRandom(bytes, (ULONG)length);
}
C

# The simulated disk is the same on every platform, so only the tests on real files run here.
CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine \
  cross_cargo x86_64-pc-windows-gnu test --locked -p savekeep-fs -p savekeep-sqlite --test it --no-fail-fast
