title: flash-attn's kernel takes the tokens for contiguous
versions: flash-attn 2.8.3.post2
severity: corner
default_path: true
reached_by: >-
  All training where flash-attn is installed. It takes a caller whose tokens are a strided view.
rating: duplicate
duplicate_of: verl-flash-attn-strided-tokens
text: >-
  The kernel is given no stride for the labels, so a column of a table gets the losses of other
  tokens. The `reshape` in the helper keeps such a view. Both lines here should be equal.
reproduction:
  needs: flash-attn>=2.7,<3
  setup: [flash-attn]
  code: |
    logits, column = torch.tensor([[0.0, 1.0, 2.0]] * 2), torch.tensor([[1, 0], [2, 0]])[:, 0]
    print(cross_entropy_loss(logits, column.contiguous())[0])  # -> tensor([1.4076, 0.4076])
    print(cross_entropy_loss(logits, column)[0])  # -> tensor([1.4076, 2.4076])
