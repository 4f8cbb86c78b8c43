title: A draft that is rejected for rounding leaves nothing to draw from
versions: 1.0.1
severity: corner
default_path: false
reached_by: >-
  Speculative decoding with rejection sampling, which verifies a chain of drafts in this kernel.
rating: deliberate
why: A comment in the kernel accepts this case as near impossible.
text: >-
  The draft's probability is one step of float32 above the target's, so it can be rejected, and no
  token has any residual. The kernel emits the last id, which is masked here.
reproduction:
  needs: sglang==1.0.1
  setup: [verify]
  code: |
    p, q = torch.tensor([0.25] * 4 + [0.0]), torch.tensor([0.25000003] + [0.25] * 3 + [0.0])
    print(verify(chain, p, q, [0], LAST, 0.5))  # -> [4]
