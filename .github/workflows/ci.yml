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
      - run: .ci/manual

  windows:
    runs-on: windows-latest
    defaults:
      run:
        shell: bash
    steps:
      # Blessed outputs and the bytes of debug information have line feeds.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --locked --package shaderc-rs --test cli --test library --no-fail-fast
      - run: cargo test --locked --package shaderc-rs-dxcompiler
      - name: Fetch Microsoft's release of DXC, for its validator
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release download v1.9.2602 --repo microsoft/DirectXShaderCompiler --pattern 'dxc_*.zip' --output dxc.zip
          7z x dxc.zip -odxc
          programs=$(cygpath --windows --absolute dxc/bin/x64)
          echo "$programs" >>"$GITHUB_PATH"
          printf 'SHADERC_DXC_LIBRARY=%s\\dxcompiler.dll\n' "$programs" >>"$GITHUB_ENV"
      - run: cargo build --locked --package shaderc-conform
      - name: Run the suites on WARP
        run: target/debug/shaderc-conform --adapter WARP shaders/{convergence,found,language,resources,stages} --junit warp.xml --html warp.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: warp
          path: warp.*

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: brew install glslang ninja spirv-tools
      - run: cargo test --locked --package shaderc-rs --test cli --test library --test glsl --test spirv --no-fail-fast
      - run: cargo test --locked --package shaderc-rs-midend --package shaderc-rs-dxcompiler
      - run: cargo run --locked -- shaders/CSMain.hlsl -T cs_6_6 -Fo CSMain.dxil
