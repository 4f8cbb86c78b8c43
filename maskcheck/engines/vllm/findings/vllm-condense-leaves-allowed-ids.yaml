title: A moved row leaves its allowed ids behind
versions: 0.24.0, 0.29.0
severity: option
default_path: false
reached_by: >-
  Requests that follow one with `allowed_token_ids`, on the older model runner, which 0.29 falls
  back on for the features and platforms that the newer one lacks. 0.35 has no `InputBatch` of this
  kind.
rating: fix
upstream:
  - https://github.com/vllm-project/vllm/issues/43894
  - https://github.com/vllm-project/vllm/pull/43931
text: >-
  `condense` copies a mask into the gap, and does not clear the old row. Request `c` has no allowed
  ids, so it must give token 0.
reproduction:
  needs: vllm==0.29.0
  setup: [input-batch]
  code: |
    batch = batch_of(a={}, b={"allowed_token_ids": [1]})
    batch.remove_request("a")
    batch.condense()
    step(batch)
    add(batch, "c")
    print(tokens(batch))  # -> {'b': 1, 'c': 1}
