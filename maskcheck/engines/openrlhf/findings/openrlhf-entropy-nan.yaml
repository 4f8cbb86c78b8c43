title: Entropy is NaN on a masked row
versions: 0.11.2
severity: corner
default_path: false
reached_by: >-
  The actor, when it is asked for the entropy. It takes a model that masks logits with `-inf`.
rating: fix
text: A probability of 0 is multiplied by a logit of `-inf`. The entropy of this row is log 2.
reproduction:
  needs: openrlhf>=0.11,<0.12
  setup: [utils]
  code: |
    print(utils.compute_entropy(torch.tensor([[0, 0, -torch.inf]])))  # -> tensor([nan])
