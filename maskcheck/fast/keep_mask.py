"""The tokens that temperature, top-k, top-p and min-p leave to sample from."""

import torch

from maskcheck.fast._arguments import Parameter, check_logits, read_filters
from maskcheck.fast._shortlist import finite, keep_listed


def sampling_keep_mask(
    logits: torch.Tensor,
    *,
    temperature: Parameter = 1.0,
    top_k: Parameter | None = None,
    top_p: Parameter | None = None,
    min_p: Parameter | None = None,
) -> torch.Tensor:
    """A bool mask of the kept tokens of `[rows, vocab]` logits."""
    check_logits("logits", logits)
    given = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    filters = read_filters(given, *logits.shape)
    if not logits.numel():
        return torch.zeros_like(logits, dtype=torch.bool)
    return keep_listed(finite(logits.detach().float()), filters)
