# Runs the matrix on each system's real shells, and keeps what they gave.
# docs/ci.md says what to change when you copy it.
name: exit codes

on:
  push:
  schedule:
    # Runner images change their shells without a commit of yours.
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  matrix:
    name: ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: windows-latest
            shells: powershell,pwsh,cmd,bash
          - os: ubuntu-latest
            shells: bash,sh,dash,pwsh
          - os: macos-latest
            shells: bash,pwsh
    env:
      # Naming a shell requires it, so one that leaves the image turns the job red.
      EXITPROOF_SHELLS: ${{ matrix.shells }}
    # Each step is one command: PowerShell, the default on Windows, forgets all but the last code.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - run: cargo install --locked --debug --path .

      - name: Run and record the matrix
        id: record
        run: exitproof record --out observed --format github

      - name: Write JUnit XML
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' }}
        run: exitproof report observed --format junit --out observed/junit.xml

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' }}
        with:
          name: records-${{ matrix.os }}
          path: observed
          if-no-files-found: error

      - name: Audit this repository's steps
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' }}
        run: exitproof audit --format github

      - if: ${{ !cancelled() }}
        run: cargo test --locked
