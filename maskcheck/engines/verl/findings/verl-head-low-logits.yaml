title: The Triton head gives an infinite log-prob when every logit is low
known: [verl-head-low-logits, verl-sharded-head-low-logits]
versions: 0.9.1
severity: corner
default_path: false
reached_by: >-
  `use_fused_kernels` with the Triton back end. Fused kernels are off by default, and their default
  back end is torch.
rating: fix
upstream:
  - https://github.com/verl-project/verl/pull/7439
text: >-
  The kernel that merges the chunks of the vocabulary starts its maximum at 0, and not at `-inf`,
  and so does its twin for tensor parallelism. Once every scaled logit of a row is below about -87
  the sum loses digits, and from -104 it is 0. A low temperature brings a row with negative logits
  there. Every log-prob here should be -1.31.
reproduction:
  needs: verl>=0.9,<0.10
  setup: [heads]
  code: |
    torch.distributed.init_process_group(
        "gloo", store=torch.distributed.HashStore(), rank=0, world_size=1
    )
    groups = (None, torch.distributed.group.WORLD)
    hidden, weight = torch.zeros(1, 128), torch.zeros(2, 128)
    hidden[0, 0], forward = 1, kernels["efficient_entropy_forward"]
    for top in (-5.0, -105.0):
        weight[:, 0] = torch.tensor([top, top - 1])
        results = [forward(hidden, weight, torch.tensor([1]), 0, 1.0, group) for group in groups]
        print(*(f"{result[0].item():.2f}" for result in results))
    # -> -1.31 -1.31
    # -> inf inf
