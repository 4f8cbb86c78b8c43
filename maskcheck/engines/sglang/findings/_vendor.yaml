name: SGLang
tracker: https://github.com/sgl-project/sglang/issues
