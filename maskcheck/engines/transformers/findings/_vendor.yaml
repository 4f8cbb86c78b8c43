name: transformers
tracker: https://github.com/huggingface/transformers/issues
