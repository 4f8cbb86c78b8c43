# Copy this to .github/workflows/, and replace OWNER with the account that hosts maskcheck.
name: maskcheck

on: [push, pull_request]

permissions:
  contents: read

jobs:
  sampler:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install --editable .

      # As it stands, this checks vLLM's top-k and top-p. For your own code, name your function,
      # and add the conventions that a passing check prints.
      - uses: OWNER/maskcheck@v0.2.0
        with:
          contract: keep-mask
          target: vllm-sort
          options: --device cpu
