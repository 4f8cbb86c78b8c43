title: Entropy is NaN on a masked row
known: [verl-entropy-nan, verl-sharded-entropy-nan]
versions: 0.9.1
severity: corner
default_path: true
reached_by: >-
  The trainer computes the entropy beside the old log-probs in every step. It takes a model that
  masks logits with `-inf`, as some do for their padding.
rating: fix
text: >-
  All four helpers multiply a probability of 0 by a logit of `-inf`. The entropy of this row is log
  2.
reproduction:
  needs: verl>=0.9,<0.10
  setup: [helpers]
  code: |
    row = torch.tensor([[0, 0, -torch.inf]])
    print(verl.entropy_from_logits(row))  # -> tensor([nan])
    print(verl.entropy_from_logits_with_chunking(row))  # -> tensor([nan])
    print(verl.vocab_parallel_entropy(row))  # -> tensor([nan])
    print(verl.vocab_parallel_entropy_with_chunking(row[None]))  # -> tensor([[nan]])
