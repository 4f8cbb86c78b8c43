title: "`multinomial` draws a token of probability 0 in float16"
known: []
versions: 2.13.0
severity: option
default_path: false
reached_by: >-
  Samplers that leave float16 logits as they are on a CPU, such as that of litgpt 0.5.13. The
  bundled target `torch-multinomial` is given float32.
rating: fix
text: >-
  On a CPU, `torch.multinomial` divides the probabilities by exponential noise in their own dtype,
  and takes the largest. In float16, noise under 3e-8 becomes 0, and 0 / 0 counts as the largest.
  With 151,935 masked tokens, about one draw in 220 gives one of them. float32 and bfloat16 are not
  affected, so convert before the draw. Only token 0 may be drawn here.
reproduction:
  needs: torch==2.13.0
  code: |
    import torch

    probs = torch.zeros(45, dtype=torch.float16)
    probs[0] = 1
    torch.manual_seed(288402486)
    print(torch.multinomial(probs, 1).item())  # -> 44
