name: vLLM
tracker: https://github.com/vllm-project/vllm/issues
