# A tag such as v0.1.0 builds a binary for each system, and drafts a release with them.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    # Named, bash runs with -e and pipefail on every system.
    shell: bash

jobs:
  build:
    runs-on: ${{ matrix.os }}
    strategy:
      matrix:
        include:
          - { os: windows-latest, target: x86_64-pc-windows-msvc, flags: -C target-feature=+crt-static }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup target add "$TARGET"
      - run: cargo install --locked --path . --target "$TARGET" --root dist
      - name: Run the built-in catalogue's first rows from another folder
        working-directory: dist
        run: bin/exitproof run program-exits-2 --shell bash
      - run: tar -czf "exitproof-$TARGET.tar.gz" -C dist/bin .
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: exitproof-*.tar.gz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: sha256sum exitproof-*.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" exitproof-*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
