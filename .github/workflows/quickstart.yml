# The README's two commands, from a fresh clone on a machine with no CmdStan.
name: quickstart

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  quickstart:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python3 scripts/quickstart.py run
      # After the run, to show that the product needs no R.
      - uses: r-lib/actions/setup-r@v2
        with:
          rtools-version: none
      - run: python3 scripts/quickstart.py test
