"""What the adapters of vLLM's two samplers share: a request's parameters, and its answer."""

from collections.abc import Sequence
from typing import Any

LONGEST = 4096
"""No request of the batch-sampler contract grows longer."""

CONVENTIONS = {
    "prompt": "counted",
    "penalties": "repetition-first",
    "bias": "first",
    "bad-words": "output",
    "temperature": "first",
    "filters": "min-p-first",
    "logprobs": "raw",
}
SORTING = "top-k and top-p take the sort path; keep-mask checks the Triton kernels"


def use_sort_path() -> None:
    from vllm.v1.sample.ops import topk_topp_sampler

    topk_topp_sampler.HAS_TRITON = False
    # On a CPU it would choose a compiled extension, which the build for CUDA lacks.
    topk_topp_sampler.apply_top_k_top_p_cpu = topk_topp_sampler.apply_top_k_top_p_pytorch


def sampling_params(eos_token: int, bad_words: Any = None, **keywords: Any) -> Any:
    """The contract's keywords have vLLM's names."""
    from vllm.sampling_params import SamplingParams

    params = SamplingParams(**keywords, max_tokens=LONGEST, stop_token_ids=[eos_token])
    params._bad_words_token_ids = bad_words  # The front end would get them from the tokenizer.
    return params


def answer(output: Any, params: Sequence[Any]) -> tuple[list[int], list[dict[int, float] | None]]:
    """The front end cuts each row of log-probs to the count that its request asked for."""
    tensors = output.logprobs_tensors

    def log_probs(row: int, own: Any) -> dict[int, float] | None:
        count = len(own.logprob_token_ids) if own.logprob_token_ids else own.logprobs
        if count is None:
            return None
        ids, values = tensors.logprob_token_ids[row], tensors.logprobs[row]
        return dict(zip(ids[: 1 + count].tolist(), values[: 1 + count].tolist(), strict=True))

    tokens = output.sampled_token_ids[:, 0].tolist()
    return tokens, [log_probs(row, own) for row, own in enumerate(params)]
