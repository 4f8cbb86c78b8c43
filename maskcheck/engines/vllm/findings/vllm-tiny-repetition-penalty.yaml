title: A tiny repetition penalty gives NaN
known: []
versions: 0.35.0
severity: corner
default_path: true
reached_by: Requests with a repetition penalty.
rating: marginal
why: No real request asks for such a penalty.
text: >-
  vLLM accepts any finite `repetition_penalty` above 0, and then holds it in float32, where 1e-46 is
  0. A seen token that is masked becomes `-inf * 0`, which is NaN. The torch function
  `model_executor.layers.utils.apply_penalties` does the same. A check finds it with `--domain
  repetition=extreme`.
reproduction:
  needs: vllm>=0.35,<0.36
  code: |
    import os

    os.environ.update(TRITON_INTERPRET="1", CUDA_VISIBLE_DEVICES="", VLLM_TARGET_DEVICE="cpu")
    import torch
    from vllm.sampling_params import SamplingParams
    from vllm.v1.worker.gpu.sample.penalties import apply_penalties

    accepted = SamplingParams(repetition_penalty=1e-46)
    logits, counts = torch.tensor([[-torch.inf, 1.0]]), torch.tensor([[1, 0]], dtype=torch.int32)
    zero, off = torch.zeros(1, dtype=torch.int32), torch.zeros(1)
    repetition = torch.tensor([accepted.repetition_penalty])
    apply_penalties(logits, zero, zero, zero, repetition, off, off, zero[None], counts)
    print(logits.tolist())  # -> [[nan, 1.0]]
