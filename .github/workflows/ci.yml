name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100 --profile minimal
      - run: cargo +1.100 test --workspace --locked

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
      - run: cargo +1.100 fmt --all --check
      - run: cargo +1.100 clippy --workspace --all-targets --locked -- -D warnings
      - run: cargo +1.100 clippy -p savekeep --target wasm32-unknown-unknown --locked -- -D warnings
      - run: cargo +1.100 doc --workspace --no-deps --locked
        env:
          RUSTDOCFLAGS: -D warnings
