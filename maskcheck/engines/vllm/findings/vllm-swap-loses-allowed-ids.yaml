title: A swap of rows loses the allowed ids
versions: 0.24.0, 0.29.0
severity: option
default_path: false
reached_by: >-
  Requests with `allowed_token_ids` on the older model runner, which 0.29 falls back on for the
  features and platforms that the newer one lacks. 0.35 has no `InputBatch` of this kind.
rating: fix
upstream:
  - https://github.com/vllm-project/vllm/pull/48419
text: >-
  `swap_states` exchanges two views of one tensor, so both rows get the second row's mask. Attention
  back ends swap rows to put their decodes first. Request `a` may give only token 1.
reproduction:
  needs: vllm==0.29.0
  setup: [input-batch]
  code: |
    batch = batch_of(a={"allowed_token_ids": [1]}, b={})
    batch.swap_states(0, 1)
    print(tokens(batch))  # -> {'b': 0, 'a': 0}
