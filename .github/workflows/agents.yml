# Runs every hook row on every real build of each agent, offline. `.ci/run` runs only a sample.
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
