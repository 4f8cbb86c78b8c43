"""FlashInfer's mask functions. Written from the source of 0.7.8, and never run: they need a GPU."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING, Any

from maskcheck.kit import Adapter, Target
from maskcheck.kit.adapting import per_row, top_k_per_row

if TYPE_CHECKING:
    from torch import Tensor


def _top_k() -> Target:
    from flashinfer.sampling import top_k_mask_logits

    def keep_mask(logits: Tensor, *, top_k: Any = None) -> Any:
        return top_k_mask_logits(logits, top_k_per_row(top_k, logits)) if len(logits) else logits

    return keep_mask


def _top_p() -> Target:
    from flashinfer.sampling import top_p_renorm_probs

    def keep_mask(logits: Tensor, *, top_p: Any = None) -> Any:
        p, probs = per_row(top_p, logits, 1.0), logits.softmax(-1)
        kept = (top_p_renorm_probs(probs, p) if len(logits) else probs) > 0
        # p must be below 1, and a probability that underflowed cannot show that it was kept.
        return (kept | (p == 1)[:, None]) & (logits > -math.inf)

    return keep_mask


_DOMAIN = {"layout": "contiguous", "params": "per-row", "top-k": "in-range"}
_flashinfer = functools.partial(
    Adapter,
    contract="keep-mask",
    conventions={
        "order": "sequential",
        "top-k-ties": "all",
        "top-p-ties": "all",
        "greedy": "unfiltered",
        "temperature": "first",
    },
    devices=("cuda",),
)

ADAPTERS = (
    _flashinfer("flashinfer-top-k", load=_top_k, domain=_DOMAIN),
    _flashinfer("flashinfer-top-p", load=_top_p, domain=_DOMAIN | {"dtype": "float32"}),
)
