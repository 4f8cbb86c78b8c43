title: Block verification accepts an impossible draft
versions: 0.35.0, 0.36.0
severity: corner
default_path: false
reached_by: >-
  Speculative decoding with block verification. The default `rejection_sample_method` is `standard`.
rating: fix
text: >-
  The target forbids draft 1, and the row after it allows nothing, as a grammar's may. That row's
  log-sum-exp is NaN, and a threshold that comes out as NaN is replaced by 1. Token verification, in
  the second line, gets this right. The set-up supplies `log1p`, which the interpreter lacks.
reproduction:
  needs: vllm==0.35.0
  setup: [verify]
  code: |
    target, draft = [[0.0, NO], [NO, NO], [0.0, NO]], [[0.0, 0.0]] * 2
    print(verify(target, draft, [1, 0], block=True)[0])  # -> 1
    print(verify(target, draft, [1, 0]))  # -> [0]
