name: TRL
tracker: https://github.com/huggingface/trl/issues
