title: flash-attn's log-prob is NaN when a row starts with masked tokens
versions: flash-attn 2.8.3.post2
severity: corner
default_path: true
reached_by: >-
  All training where flash-attn is installed. It takes logits that a grammar or a keep mask has set
  to `-inf`.
rating: duplicate
duplicate_of: verl-flash-attn-masked-block
upstream:
  - https://github.com/Dao-AILab/flash-attention/issues/1930
text: >-
  If a row's first block of 16,384 logits holds only `-inf`, the running maximum gives `exp(-inf +
  inf)`. Both losses here should be 0.
reproduction:
  needs: flash-attn>=2.7,<3
  setup: [flash-attn]
  code: |
    for width in (16_384, 16_385):
        row = torch.full((1, width), -torch.inf)
        row[0, -1] = 0
        print(cross_entropy_loss(row, torch.tensor([width - 1]))[0])
    # -> tensor([0.])
    # -> tensor([nan])
