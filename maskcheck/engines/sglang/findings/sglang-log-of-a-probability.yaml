title: The log-prob of a very unlikely token is wrong
versions: 0.5.12, 1.0.1
severity: corner
default_path: true
reached_by: Requests for log-probs at a temperature above 0, outside deterministic mode.
rating: marginal
why: >-
  Such a token is never sampled. It shows only if `token_ids_logprob` or the top log-probs ask for
  it, at a low temperature.
text: >-
  The sampler takes the log of a float32 probability. Below e^-87 that loses digits, and below
  e^-104 it is `-inf`, which is then clamped. Deterministic mode uses `log_softmax`, and is right.
  The log-probs here should be 0, -100 and -120.
reproduction:
  needs: sglang==1.0.1
  code: |
    import ast
    from importlib.metadata import distribution
    from unittest.mock import MagicMock

    import torch

    source = distribution("sglang").locate_file("sglang/srt/layers/sampler.py").read_text()
    method = next(n for n in ast.walk(ast.parse(source)) if getattr(n, "name", "") == "forward")
    names = {"torch": torch, "_is_hip": False, "SGLANG_RETURN_ORIGINAL_LOGPROB": False}
    names["_trace_e2e_sampler"] = MagicMock()
    names["sampler_softmax"] = lambda x, temperatures, out: out.copy_((x / temperatures).softmax(-1))
    exec("from __future__ import annotations\n" + ast.unparse(method), names)

    off = ("use_ascend_backend", "use_log_softmax_logprob", "enable_deterministic")
    sampler = MagicMock(rl_on_policy_target=None, **dict.fromkeys(off, False))
    sampler._sample_from_probs.return_value = (torch.tensor([0]), None)
    info = MagicMock(temperatures=torch.tensor([[0.1]]), sampling_mask_batch_indices=None)
    info.facts.all_greedy = False
    output = MagicMock(next_token_logits=torch.tensor([[0.0, -10.0, -12.0]]))
    forward = names["forward"]
    forward(sampler, output, info, True, [0], [None], None)
    logprobs = sampler.output_logprob_processor.compute_logprobs.call_args.args[0]
    print([round(x, 2) for x in logprobs[0].tolist()])  # -> [0.0, -99.98, -inf]
