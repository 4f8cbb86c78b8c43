title: One request's `logprob_token_ids` replace the others' top log-probs
versions: 0.24.0, 0.29.0
severity: option
default_path: false
reached_by: >-
  Requests beside one with `logprob_token_ids`, on the older model runner, which 0.29 falls back on
  for the features and platforms that the newer one lacks. 0.35 has no `InputBatch` of this kind.
rating: fix
upstream:
  - https://github.com/vllm-project/vllm/pull/51789
text: >-
  The whole batch gets the tensor of the ids that were asked for. Request `b` asks for its likeliest
  token, whose log-prob is -0.31.
reproduction:
  needs: vllm==0.29.0
  setup: [input-batch]
  code: |
    batch = batch_of(a={"logprob_token_ids": [1]}, b={"logprobs": 1})
    print(step(batch).logprobs_tensors.logprobs[1, 1].item())  # -> -inf
