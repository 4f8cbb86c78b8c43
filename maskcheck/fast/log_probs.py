"""Log-probs and entropy under a temperature and a keep mask, with gradients."""

from __future__ import annotations

import torch
import torch.distributed as dist

from maskcheck.fast._arguments import Parameter
from maskcheck.fast._backends import Backend
from maskcheck.fast._operators import never_traced
from maskcheck.fast._softmax.arguments import read_batch, read_shard, read_tokens
from maskcheck.fast._softmax.functions import Entropy, TokenLogProbs, apply


@never_traced
def token_log_probs(
    logits: torch.Tensor,
    tokens: torch.Tensor,
    *,
    temperature: Parameter = 1.0,
    keep_mask: torch.Tensor | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """`log_softmax(logits / temperature)` over the kept tokens, at `tokens`, in float32.

    `logits` is `[..., vocab]`, and `tokens` and the result are `[...]`. A token outside the mask
    gets -inf, and the label -100 gets 0. A row's result has the same bits in any batch.
    """
    batch = read_batch(logits, temperature, keep_mask, backend)
    return apply(TokenLogProbs, logits, keep_mask, batch, read_tokens(tokens, logits, batch))


@never_traced
def entropy(
    logits: torch.Tensor,
    *,
    temperature: Parameter = 1.0,
    keep_mask: torch.Tensor | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """The entropy, in nats, of `softmax(logits / temperature)` over the kept tokens, in float32.

    `logits` is `[..., vocab]`, and the result is `[...]`. Masked and -inf tokens add nothing, and
    get no gradient.
    """
    return apply(Entropy, logits, keep_mask, read_batch(logits, temperature, keep_mask, backend))


@never_traced
def vocab_parallel_token_log_probs(
    local_logits: torch.Tensor,
    tokens: torch.Tensor,
    *,
    real_vocab_size: int,
    tp_group: dist.ProcessGroup | None = None,
    temperature: Parameter = 1.0,
    keep_mask: torch.Tensor | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """`token_log_probs` of the first `real_vocab_size` columns of all the shards, bit for bit.

    Call it on every rank of `tp_group`, with that rank's columns of the logits and of the keep
    mask. Rank r holds columns `[r * width, (r + 1) * width)`. Token ids are global, and every rank
    gets the whole answer. The backward pass exchanges nothing, and gives each rank its columns of
    the gradient.
    """
    batch = read_shard(local_logits, real_vocab_size, tp_group, temperature, keep_mask, backend)
    tokens = read_tokens(tokens, local_logits, batch)
    return apply(TokenLogProbs, local_logits, keep_mask, batch, tokens)


@never_traced
def vocab_parallel_entropy(
    local_logits: torch.Tensor,
    *,
    real_vocab_size: int,
    tp_group: dist.ProcessGroup | None = None,
    temperature: Parameter = 1.0,
    keep_mask: torch.Tensor | None = None,
    backend: Backend | None = None,
) -> torch.Tensor:
    """`entropy` of the first `real_vocab_size` columns of all the shards, bit for bit.

    It is called as `vocab_parallel_token_log_probs` is.
    """
    batch = read_shard(local_logits, real_vocab_size, tp_group, temperature, keep_mask, backend)
    return apply(Entropy, local_logits, keep_mask, batch)
