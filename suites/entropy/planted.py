"""Faults in entropy, and three correct ways to compute it."""

import math

import torch

from suites.batch import faults
from suites.log_probs.parts import (
    column,
    finite,
    masked,
    on_the_way_back,
    online_softmax,
    scaled,
    with_noise_by_batch,
    write_past_the_end,
)
from suites.planted import Planted


def log_softmax(logits, *, temperature=1.0, keep_mask=None):
    log_p = scaled(logits, temperature, keep_mask).log_softmax(-1)
    return -(log_p.exp() * finite(log_p)).sum(-1)


def logsumexp(logits, *, temperature, keep_mask):
    x = scaled(logits, temperature, keep_mask)
    return x.logsumexp(-1) - (x.softmax(-1) * finite(x)).sum(-1)


def online(logits, *, temperature, keep_mask):
    _, total, moment = online_softmax(scaled(logits, temperature, keep_mask))
    return total.log() - moment / total


def all_in_the_logits_dtype(logits, *, temperature):
    x = (logits / column(temperature)).to(logits.dtype)
    log_p = x.float().log_softmax(-1).to(x.dtype)
    return -(log_p.exp() * finite(log_p)).sum(-1)


def zero_times_minus_infinity(logits):
    x = logits.float()
    return x.logsumexp(-1) - (x.softmax(-1) * x).sum(-1)


def nan_hidden_from_the_value_only(logits):
    log_p = logits.float().log_softmax(-1)
    return -(log_p.exp() * log_p).nansum(-1)


def log_of_an_underflow(logits):
    p = logits.float().softmax(-1)
    return -torch.special.xlogy(p, p).sum(-1)


def nan_turned_into_0(logits):
    return zero_times_minus_infinity(logits).nan_to_num(0)


def subtracts_in_half_precision(logits):
    return logits.logsumexp(-1) - (logits.softmax(-1) * finite(logits)).sum(-1)


def in_bits(logits):
    return log_softmax(logits) / math.log(2)


def mask_without_renormalising(logits, *, keep_mask):
    log_p = masked(logits.float().log_softmax(-1), keep_mask)
    return -(log_p.exp() * finite(log_p)).sum(-1)


def mean_of_the_unscaled_logits(logits, *, temperature):
    x = scaled(logits, temperature, None)
    return x.logsumexp(-1) - (x.softmax(-1) * finite(logits.float())).sum(-1)


def only_the_top_1024_tokens(logits):
    return log_softmax(logits.topk(min(1024, logits.shape[-1])).values)


def last_partial_chunk_left_at_0(logits):
    whole_chunks = len(logits) // 2048 * 2048 or len(logits)
    return log_softmax(logits) * (torch.arange(len(logits)) < whole_chunks)


def probabilities_detached(logits):
    log_p = logits.float().log_softmax(-1)
    return -(log_p.exp().detach() * finite(log_p)).sum(-1)


def a_gradient_only_under_a_mask(logits, *, keep_mask):
    return log_softmax(logits.detach() if keep_mask is None else logits, keep_mask=keep_mask)


def backward_raises_past_one_chunk(logits):
    def as_one_chunk(gradient):
        return gradient.reshape(min(len(gradient), 4096), logits.shape[-1])

    return log_softmax(on_the_way_back(logits, as_one_chunk))


def masks_the_callers_logits(logits, *, keep_mask):
    return log_softmax(logits if keep_mask is None else logits.masked_fill_(~keep_mask, -torch.inf))


def returns_the_mean(logits):
    return log_softmax(logits).mean()


def writes_past_the_logits(logits):
    write_past_the_end(logits)
    return log_softmax(logits)


def views_strided_logits(logits):
    return log_softmax(logits.view(-1).view(logits.shape))


def bits_depend_on_the_batch(logits):
    return with_noise_by_batch(log_softmax(logits))


def _fault(target, fails, aimed=False, **options):
    return Planted("entropy", target, fails, options=options, aimed=aimed)


PLANTED = [
    _fault(zero_times_minus_infinity, "finite"),
    _fault(nan_hidden_from_the_value_only, "gradient"),
    _fault(log_of_an_underflow, "gradient"),
    _fault(nan_turned_into_0, "value"),
    _fault(subtracts_in_half_precision, "value"),
    _fault(in_bits, "value"),
    _fault(mask_without_renormalising, "value"),
    _fault(mean_of_the_unscaled_logits, "value"),
    _fault(only_the_top_1024_tokens, "value", aimed=True),
    _fault(last_partial_chunk_left_at_0, "value", aimed=True),
    _fault(probabilities_detached, "gradient"),
    _fault(a_gradient_only_under_a_mask, "gradient", aimed=True),
    _fault(backward_raises_past_one_chunk, "gradient", aimed=True),
    _fault(masks_the_callers_logits, "input-unchanged"),
    _fault(returns_the_mean, "output"),
    _fault(writes_past_the_logits, "memory"),
    _fault(views_strided_logits, "runs"),
    _fault(bits_depend_on_the_batch, "invariant", properties=["invariant"]),
    *(Planted("entropy", control) for control in (log_softmax, logsumexp, online)),
    Planted("entropy", all_in_the_logits_dtype, options={"domain": {"precision": "input"}}),
    *faults.planted_in(globals(), "entropy", log_softmax, "value"),
]
