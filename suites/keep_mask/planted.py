"""Planted keep-mask faults. Each is a plain sampler with one thing wrong."""

import ctypes
import math

import torch

from suites.batch import faults
from suites.keep_mask import forms, samplers
from suites.keep_mask.samplers import columns
from suites.planted import Planted


def sort_and_cut(logits, t, k, p, m, *, sums=torch.float32, renormalise=True):
    """Correct, for parameters that are `[rows, 1]` columns."""
    x = logits.float() / torch.where(t == 0, 1, t)
    x, order = x.sort(dim=-1, descending=True, stable=True)
    keep = x >= x.gather(1, k.clamp(1, x.shape[1]) - 1)
    probs = x.masked_fill(~keep & renormalise, -math.inf).softmax(-1).to(sums)
    before = torch.nn.functional.pad(probs.cumsum(-1), (1, -1)).float()
    keep &= ((before < p) | (before == 0) | (p >= 1)) & ((x - x[:, :1]).exp() >= m)
    keep = (keep | (t == 0)) & (x > -math.inf)
    return keep.scatter(1, order, keep)


def sampler(body):
    """Gives `body(logits, t, k, p, m)` the contract's signature."""

    def target(logits, *, temperature, top_k, top_p, min_p):
        return body(logits, *columns(logits, temperature, top_k, top_p, min_p))

    target.__module__ = body.__module__
    target.__name__ = target.__qualname__ = body.__name__
    return target


def plain(logits, **params):
    return sampler(sort_and_cut)(logits, **params)


@sampler
def top_p_moved_by_a_thousandth(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, torch.where(p < 0.998, p + 0.001, p), m)


@sampler
def top_p_stops_1e_5_short_from_500_finite_logits(logits, t, k, p, m):
    is_long = logits.isfinite().sum(-1, keepdim=True) >= 500
    return sort_and_cut(logits, t, k, torch.where(is_long & (p < 1), p - 1e-5, p), m)


@sampler
def top_p_stops_1e_5_short_from_100_000_columns(logits, t, k, p, m):
    is_wide = logits.shape[1] >= 100_000
    return sort_and_cut(logits, t, k, torch.where(is_wide & (p < 1), p - 1e-5, p), m)


@sampler
def crossing_token_dropped(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    if len(logits):
        last = logits.float().masked_fill(~keep, math.inf).argmin(-1, keepdim=True)
        cut = (p < 1) & (t > 0) & (keep.sum(-1, keepdim=True) > 1)
        keep = keep.scatter(1, last, ~cut)
    return keep


@sampler
def mass_summed_in_bfloat16(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p, m, sums=torch.bfloat16)


@sampler
def top_p_near_one_is_off(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, torch.where(p > 0.998, 1, p), m)


@sampler
def tiny_top_p_keeps_nothing(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p, m) & ((1 - p < 1) | (t == 0))


@sampler
def top_k_off_by_one(logits, t, k, p, m):
    return sort_and_cut(logits, t, k + 1, p, m)


@sampler
def top_p_sees_only_1024_tokens(logits, t, k, p, m):
    return sort_and_cut(logits, t, torch.where(p < 1, k.clamp(max=1024), k), p, m)


@sampler
def min_p_is_absolute(logits, t, k, p, m):
    top = (logits.float() / torch.where(t == 0, 1, t)).softmax(-1).amax(-1, keepdim=True)
    return sort_and_cut(logits, t, k, p, (m / top).clamp(max=1))


@sampler
def temperature_last(logits, t, k, p, m):
    return sort_and_cut(logits, (t > 0).float(), k, p, m)


@sampler
def temperature_last_in_a_batch(logits, t, k, p, m):
    return sort_and_cut(logits, t if len(logits) == 1 else (t > 0).float(), k, p, m)


@sampler
def joint_order_from_8_rows(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p, m, renormalise=len(logits) < 8)


@sampler
def ties_split_from_8_rows(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    rank = logits.float().argsort(dim=-1, descending=True, stable=True).argsort(-1)
    return keep if len(logits) < 8 else keep & ((rank < k) | (t == 0))


@sampler
def argmax_at_top_k_one(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    best = torch.arange(logits.shape[1], device=logits.device) == logits.argmax(-1, keepdim=True)
    return torch.where((k == 1) & (t > 0), best, keep)


@sampler
def argmax_only_if_every_top_k_is_one(logits, t, k, p, m):
    if (k == 1).all():
        return argmax_at_top_k_one(logits, temperature=t, top_k=k, top_p=p, min_p=m)
    return sort_and_cut(logits, t, k, p, m)


@sampler
def first_rows_top_p_for_all(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p[:1].expand_as(p), m)


@sampler
def rows_past_128_unfiltered(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    keep[128:] = logits[128:] > -math.inf
    return keep


@sampler
def token_ids_in_16_bits(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    keep[:, 65536:] = False
    return keep


def top_k_zero_keeps_one(logits, *, temperature, top_k, top_p, min_p):
    top_k = None if top_k is None else torch.as_tensor(top_k).clamp(min=1)
    return plain(logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)


def top_k_read_as_int32(logits, *, temperature, top_k, top_p, min_p):
    if isinstance(top_k, torch.Tensor) and len(top_k):
        top_k = top_k.view(torch.int32)[: len(top_k)]
    return plain(logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)


def top_k_read_as_int64(logits, *, temperature, top_k, top_p, min_p):
    if isinstance(top_k, torch.Tensor) and top_k.dtype == torch.int32 and len(top_k):
        top_k = torch.cat([top_k, torch.zeros_like(top_k)]).view(torch.int64)
    return plain(logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)


@sampler
def greedy_row_keeps_neg_inf(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p, m) | (t == 0)


@sampler
def greedy_only_if_all_rows_are(logits, t, k, p, m):
    return sort_and_cut(logits, t if (t == 0).all() else torch.where(t == 0, 1, t), k, p, m)


@sampler
def stride_taken_for_the_width(logits, t, k, p, m):
    return sort_and_cut(logits.as_strided(logits.shape, (logits.shape[1], 1)), t, k, p, m)


@sampler
def ranked_in_float16(logits, t, k, p, m):
    return sort_and_cut(logits.half(), t, k, p, m)


@sampler
def exp_without_the_maximum(logits, t, k, p, m):
    weights = (logits.float() / torch.where(t == 0, 1, t)).exp()
    nan = torch.where(weights.sum(-1, keepdim=True).isinf(), math.nan, 0)
    return (logits + nan).masked_fill(~sort_and_cut(logits, t, k, p, m), -math.inf)


@sampler
def scales_its_input(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    logits /= torch.where(t == 0, 1, t)
    return keep


@sampler
def masks_a_padded_block(logits, t, k, p, m):
    logits.masked_fill_(~sort_and_cut(logits, t, k, p, m), -math.inf)
    rows, width = logits.shape
    logits.as_strided((rows, width + width % 2), logits.stride())[-1:, width:] = -math.inf


@sampler
def empty_batch_raises(logits, t, k, p, m):
    return sort_and_cut(logits, t, k.clamp(max=int(k.max())), p, m)


@sampler
def top_p_one_is_a_cut(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p.clamp(max=1 - 2.0**-24), m)


@sampler
def candidates_overflow_past_32_rows(logits, t, k, p, m):
    """Radix selection: the tokens that share the k-th one's leading bits must fit a buffer."""
    if len(logits) <= 32:
        return sort_and_cut(logits, t, k, p, m)
    buckets = logits.half().view(torch.int16) >> 8
    kth = logits.float().sort(descending=True).indices.gather(1, k - 1)
    candidates = buckets == buckets.gather(1, kth)
    lost = candidates & (candidates.cumsum(-1) > 16_384) & (k < logits.shape[1])
    return sort_and_cut(logits.masked_fill(lost, -math.inf), t, k, p, m)


@sampler
def flat_index_in_21_bits(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m).contiguous()
    keep.view(-1)[2**21 :] = False
    return keep


@sampler
def rows_past_2048_get_the_first_top_p(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, torch.cat([p[:2048], p[: len(p[2048:])]]), m)


def wrapping_rows(tensor, integer):
    """The rows that a kernel finds when it works out their offsets in a narrow `integer` type."""
    starts = (integer(row * tensor.stride(0)).value for row in range(len(tensor)))
    shape, origin = (1, tensor.shape[1]), tensor.storage_offset()
    return [tensor.as_strided(shape, (1, 1), origin + start) for start in starts] or [tensor]


@sampler
def row_offset_in_int32(logits, t, k, p, m):
    return sort_and_cut(torch.cat(wrapping_rows(logits, ctypes.c_int32)), t, k, p, m)


@sampler
def row_offset_in_uint32(logits, t, k, p, m):
    return sort_and_cut(torch.cat(wrapping_rows(logits, ctypes.c_uint32)), t, k, p, m)


@sampler
def divides_in_float16(logits, t, k, p, m):
    """Declared to compute in half precision, so only the overflow is wrong."""
    probs = (logits / torch.where(t == 0, 1, t).to(logits.dtype)).softmax(-1)
    return (logits + 0 * probs).masked_fill(~sort_and_cut(logits, t, k, p, m), -math.inf)


@sampler
def top_p_zero_keeps_nothing(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p, m) & ((p > 0) | (t == 0))


@sampler
def top_k_in_16_bits(logits, t, k, p, m):
    return sort_and_cut(logits, t, torch.where(k < logits.shape[1], k % 2**16, k), p, m)


def top_k_plus_one_in_int32(logits, *, temperature, top_k, top_p, min_p):
    if top_k is not None:  # The largest int32 wraps, and is then taken for 1.
        top_k = torch.as_tensor(top_k).int()
        top_k = torch.where((top_k > 0) & (top_k + 1 < 0), 1, top_k)
    return plain(logits, temperature=temperature, top_k=top_k, top_p=top_p, min_p=min_p)


@sampler
def negative_zero_ranks_lower(logits, t, k, p, m):
    lowered = torch.where((logits == 0) & logits.signbit(), -1e-30, logits.float())
    return sort_and_cut(lowered, t, k, p, m)


@sampler
def wide_top_p_moved_by_a_ten_thousandth(logits, t, k, p, m):
    moved = torch.where(p < 0.998, p + 1e-4, p)
    return sort_and_cut(logits, t, k, moved if logits.shape[1] > 100_000 else p, m)


@sampler
def wide_min_p_in_bfloat16(logits, t, k, p, m):
    return sort_and_cut(logits, t, k, p, m.bfloat16().float() if logits.shape[1] > 100_000 else m)


@sampler
def wide_ties_split(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    if logits.shape[1] <= 100_000:
        return keep
    rank = logits.float().argsort(dim=-1, descending=True, stable=True).argsort(-1)
    return keep & ((rank < k) | (t == 0))


@sampler
def token_ids_in_18_bits(logits, t, k, p, m):
    keep = sort_and_cut(logits, t, k, p, m)
    keep[:, 2**18 :] = False
    return keep


def _aimed(target, fails, kind="", **options):
    return Planted("keep-mask", target, fails, kind, options=options, aimed=True)


def _fault(target, fails, kind="", **options):
    return Planted("keep-mask", target, fails, kind, options=options)


def _control(target, order, top_k_ties, top_p_ties, greedy, temperature="first", **options):
    held = {"order": order, "top-k-ties": top_k_ties, "top-p-ties": top_p_ties, "greedy": greedy}
    held["temperature"] = temperature
    return Planted("keep-mask", target, conventions=held, options=options)


OFF = 'spellings of "off", mixed batches'
PLANTED = [
    _fault(top_p_moved_by_a_thousandth, "top-p", "rounding at the cut"),
    _fault(crossing_token_dropped, "top-p"),
    _fault(mass_summed_in_bfloat16, "top-p", "rounding at the cut"),
    _fault(top_p_near_one_is_off, "top-p", "rounding at the cut"),
    _fault(tiny_top_p_keeps_nothing, "non-empty"),
    _fault(top_k_off_by_one, "top-k"),
    _aimed(top_p_sees_only_1024_tokens, "top-p"),
    _fault(min_p_is_absolute, "min-p"),
    _fault(temperature_last_in_a_batch, "top-p", "filter order differs between paths"),
    _fault(joint_order_from_8_rows, "combined", "filter order differs between paths"),
    _fault(ties_split_from_8_rows, "top-k", "ties"),
    _fault(argmax_only_if_every_top_k_is_one, "top-k", "ties"),
    _fault(first_rows_top_p_for_all, "top-p", "another row's parameter or mask"),
    _aimed(rows_past_128_unfiltered, "combined"),
    _aimed(token_ids_in_16_bits, "ranking", "integer width"),
    _fault(top_k_zero_keeps_one, "off", OFF),
    _fault(top_k_read_as_int32, "top-k", "integer width"),
    _fault(top_k_read_as_int64, "top-k", "integer width"),
    _fault(greedy_row_keeps_neg_inf, "neg-inf", OFF),
    _fault(greedy_only_if_all_rows_are, "greedy", OFF),
    _fault(stride_taken_for_the_width, "ranking", "row stride taken for the width"),
    _fault(ranked_in_float16, "top-p"),
    _fault(exp_without_the_maximum, "output"),
    _fault(scales_its_input, "input-unchanged"),
    _fault(masks_a_padded_block, "memory"),
    _fault(empty_batch_raises, "runs"),
    _aimed(candidates_overflow_past_32_rows, "ranking"),
    _aimed(flat_index_in_21_bits, "non-empty", "integer width"),
    _aimed(rows_past_2048_get_the_first_top_p, "top-p", "another row's parameter or mask"),
    _aimed(row_offset_in_int32, "ranking", "integer width"),
    _aimed(row_offset_in_uint32, "ranking", "integer width"),
    _aimed(divides_in_float16, "output", domain={"precision": "input"}),
    _aimed(top_p_zero_keeps_nothing, "non-empty", domain={"top-p": "any"}),
    _aimed(top_k_in_16_bits, "top-k", "integer width"),
    _aimed(top_k_plus_one_in_int32, "off", "integer width"),
    _aimed(negative_zero_ranks_lower, "top-k", "ties"),
    _aimed(wide_top_p_moved_by_a_ten_thousandth, "top-p", "rounding at the cut"),
    _aimed(top_p_stops_1e_5_short_from_500_finite_logits, "top-p", "rounding at the cut"),
    _aimed(top_p_stops_1e_5_short_from_100_000_columns, "top-p", "rounding at the cut"),
    _aimed(wide_min_p_in_bfloat16, "min-p", "rounding at the cut"),
    _aimed(wide_ties_split, "top-k", "ties"),
    _aimed(token_ids_in_18_bits, "ranking", "integer width"),
    _fault(top_p_one_is_a_cut, "top-p-one", properties=["top-p-one"]),
    _fault(samplers.joint_with_shuffled_ties, "invariant", "ties", properties=["invariant"]),
    *forms.PLANTED,
    _control(plain, "sequential", "all", "split", "unfiltered"),
    _control(temperature_last, "sequential", "all", "split", "unfiltered", "last"),
    _control(argmax_at_top_k_one, "sequential", "argmax-at-1", "split", "unfiltered"),
    _control(samplers.ascending_sort, "min-p-first", "all", "split", "filtered"),
    _control(samplers.joint_with_shuffled_ties, "joint", "split", "split", "argmax"),
    _control(samplers.threshold_search, "sequential", "all", "all", "unfiltered"),
    _control(samplers.numpy_float64, "sequential", "split", "all", "argmax"),
    _control(
        samplers.in_the_input_dtype,
        *("min-p-first", "all", "split", "filtered"),
        domain={"precision": "input"},
    ),
    *faults.planted_in(globals(), "keep-mask", plain, "combined"),
]
