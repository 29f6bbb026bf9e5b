name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    env:
      SHADERC_CACHE: /cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /cache
          key: linux-${{ hashFiles('Cargo.lock', 'test.sh') }}
          restore-keys: linux-
      - name: Add the source of a recent lavapipe
        run: sed -i 's/bookworm-updates/& bookworm-backports/' /etc/apt/sources.list.d/debian.sources
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  other-hosts:
    strategy:
      matrix:
        host: [windows-latest, macos-latest]
    runs-on: ${{ matrix.host }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --locked --package shaderc-rs --test library
      - run: cargo run --locked -- shaders/CSMain.hlsl -T cs_6_6 -Fo CSMain.dxil
