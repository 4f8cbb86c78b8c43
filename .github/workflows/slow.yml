name: slow

on:
  schedule:
    - cron: "43 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  slow:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        target: [test-slow, engines, other-tritons, oldest-torch, newest-torch, git-check]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
        if: matrix.target == 'oldest-torch'
      - run: make "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: reports-${{ matrix.target }}
          path: reports/latest
          if-no-files-found: ignore
