name: ???
mode: async
n: 1
seed: 42
full_determinism: false
enforce_eager: false
tensor_model_parallel_size: 2
prompt_length: ${data.max_prompt_length}
engine_kwargs: {vllm: {}, sglang: {}}
