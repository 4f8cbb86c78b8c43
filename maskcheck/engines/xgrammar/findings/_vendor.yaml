name: xgrammar
tracker: https://github.com/mlc-ai/xgrammar/issues
