title: A tiny repetition penalty gives NaN
known: []
versions: 1.0.1
severity: corner
default_path: true
reached_by: Requests with a repetition penalty.
rating: marginal
why: No real request asks for such a penalty.
text: >-
  SGLang accepts a penalty in (0, 2], and holds it in float32, where 1e-46 is 0. A seen logit of
  `-inf` or of 0 then becomes NaN. A check finds it with `--domain repetition=extreme`.
reproduction:
  needs: sglang==1.0.1
  code: |
    import os

    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    from types import SimpleNamespace

    import torch
    from sglang.srt.sampling.penalties import PenaltyRows, PenaltyStatePool
    from sglang.srt.sampling.sampling_params import SamplingParams

    params = SamplingParams(repetition_penalty=1e-46)
    params.verify(vocab_size=3)
    request = SimpleNamespace(sampling_params=params, output_ids=[0, 1], penalty_index=None)
    pool, slots = PenaltyStatePool(3, "cpu"), torch.tensor([0])
    pool.alloc([request])
    pool.reset_history([request])
    logits = torch.tensor([[-torch.inf, 0.0, 1.0]])
    PenaltyRows.build(pool, slots, slots.numpy()).apply(logits)
    print(logits.tolist())  # -> [[nan, nan, 1.0]]
