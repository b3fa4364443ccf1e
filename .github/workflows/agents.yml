# Runs what `.ci/run` only samples: every hook row on every real build of each agent, offline, and
# the catalogue on every recorded build of each shell.
name: agents

on:
  workflow_dispatch:
  schedule:
    - cron: "43 5 * * 1"

permissions:
  contents: read

jobs:
  sweep:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        agent: [claude-code, codex, gemini-cli, copilot-cli, qwen-code]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/test-agents "$AGENT@"
        env:
          AGENT: ${{ matrix.agent }}
          EXITPROOF_SUDO: "1"

  builds:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/with-shells --builds cargo test --locked --test matrix
        env:
          EXITPROOF_SUDO: "1"
