title: Verification emits the last token id when its sum falls short
versions: 1.0.1
severity: corner
default_path: false
reached_by: >-
  Speculative decoding with rejection sampling, which verifies a chain of drafts in this kernel.
rating: fix
text: >-
  The total and the running sum of the probabilities are added up in different orders, so the
  running sum can end below the uniform number times the total. The kernel then emits the last id of
  the vocabulary, even if it is masked, as token 12 is here. Which rows are hit depends on those
  orders, and so on the device.
reproduction:
  needs: sglang==1.0.1
  setup: [verify]
  code: |
    p = torch.tensor([1 / 12] * 12 + [0.0])
    print(verify(chain, p, p, [2], 0.5, LAST))  # -> [2, 12]
