"""Samplers in each form that maskcheck recognises: right ones, and ones with a planted fault."""

import math

import numpy as np
import torch

from suites.keep_mask.samplers import columns
from suites.planted import Planted


def parts(logits, temperature, top_k, top_p):
    """The scaled logits and the right mask, for any number of leading dimensions."""
    flat = logits.reshape(-1, logits.shape[-1])
    t, k, p, _ = columns(flat, temperature, top_k, top_p, None)
    scaled = flat.float() / torch.where(t == 0, 1, t)
    x, order = scaled.sort(descending=True)
    keep = torch.arange(x.shape[1], device=x.device) < k
    probs = x.masked_fill(~keep, -math.inf).softmax(-1)
    before = torch.nn.functional.pad(probs.cumsum(-1), (1, -1))
    keep = keep & ((before < p) | (p >= 1)) & (x > -math.inf)
    keep[:, 0] = True
    return scaled.reshape(logits.shape), keep.scatter(1, order, keep).reshape(logits.shape)


def in_form(answer):
    """Gives `answer(logits, scaled, keep)` the contract's signature."""

    def target(logits, *, temperature, top_k, top_p):
        return answer(logits, *parts(logits, temperature, top_k, top_p))

    target.__module__ = answer.__module__
    target.__name__ = target.__qualname__ = answer.__name__
    return target


def one_more(scaled, keep):
    """Also the best of the dropped tokens, in rows of more than 4."""
    best = scaled.masked_fill(keep, -math.inf).argmax(-1, keepdim=True)
    return keep.scatter(-1, best, True) & (scaled > -math.inf) if keep.shape[-1] > 4 else keep


@in_form
def uint8_mask(logits, scaled, keep):
    return keep.to(torch.uint8)


@in_form
def float_mask(logits, scaled, keep):
    return keep.float()


@in_form
def numpy_mask(logits, scaled, keep):
    return keep.cpu().numpy()


@in_form
def numpy_mask_with_one_more(logits, scaled, keep):
    return one_more(scaled, keep).cpu().numpy().astype(np.uint8)


@in_form
def mask_but_logits_if_nothing_is_dropped(logits, scaled, keep):
    return logits if keep.all() else keep


@in_form
def inverted_uint8_mask(logits, scaled, keep):
    return (~keep).to(torch.uint8)


@in_form
def finfo_min(logits, scaled, keep):
    return logits.masked_fill(~keep, torch.finfo(logits.dtype).min)


@in_form
def adds_minus_1e9(logits, scaled, keep):
    return scaled - 1e9 * ~keep


@in_form
def finfo_min_with_one_more(logits, scaled, keep):
    return logits.masked_fill(~one_more(scaled, keep), torch.finfo(logits.dtype).min)


@in_form
def fill_of_minus_100(logits, scaled, keep):
    return scaled.masked_fill(~keep, -100)


@in_form
def fills_every_token_of_a_tied_row(logits, scaled, keep):
    tied = (scaled == scaled.amax(-1, keepdim=True)).all(-1, keepdim=True)
    return scaled.masked_fill(~keep | tied, -1e9)


@in_form
def dropped_logits_set_to_zero(logits, scaled, keep):
    return scaled.masked_fill(~keep, 0)


@in_form
def probabilities(logits, scaled, keep):
    return scaled.masked_fill(~keep, -math.inf).softmax(-1).to(logits.dtype)


@in_form
def unnormalised(logits, scaled, keep):
    return scaled.softmax(-1) * keep


@in_form
def probabilities_with_one_more(logits, scaled, keep):
    return scaled.masked_fill(~one_more(scaled, keep), -math.inf).softmax(-1)


@in_form
def probabilities_without_the_temperature(logits, scaled, keep):
    return logits.float().masked_fill(~keep, -math.inf).softmax(-1)


@in_form
def renormalised_with_an_epsilon(logits, scaled, keep):
    kept = scaled.softmax(-1) * keep
    return kept / (kept.sum(-1, keepdim=True) + 1e-3)


@in_form
def small_probabilities_flushed(logits, scaled, keep):
    kept = scaled.softmax(-1) * keep
    return kept * (kept > 1e-12)


def of_probabilities(probs, *, top_k, top_p):
    kept = probs * parts(probs.log(), 1.0, top_k, top_p)[1]
    return kept / kept.sum(-1, keepdim=True)


def softmax_forgotten(logits, *, top_p):
    ranked, order = logits.float().sort(descending=True)
    keep = ranked.cumsum(-1) - ranked < columns(logits, 1.0, None, top_p, None)[2]
    return keep.scatter(-1, order, keep)


@in_form
def one_row(logits, scaled, keep):
    assert logits.dim() == 1
    return keep


@in_form
def one_row_with_one_more(logits, scaled, keep):
    assert logits.dim() == 1
    return one_more(scaled, keep)


def along_dimension_0(logits, *, top_p):
    """Right for one row, and so it may be meant for one; or else it names the wrong dimension."""
    probs, order = logits.float().softmax(0).sort(0, descending=True)
    p = 1.0 if top_p is None else top_p
    keep = (probs.cumsum(0) - probs < p) | (p == 1)
    return keep.scatter(0, order, keep) & (logits > -math.inf)


def threshold_without_keepdim(logits, *, top_k):
    """Right for one row and for a batch of one, which makes it a batch function with a bug."""
    return logits >= logits.topk(top_k).values[..., -1]


@in_form
def sequences(logits, scaled, keep):
    _batch, _sequence, _vocab = logits.shape
    return keep


@in_form
def sequences_masked_as_their_first_position(logits, scaled, keep):
    return keep[:, :1, :].expand_as(keep)


def last_position(logits, *, temperature, top_k, top_p):
    return parts(logits[:, -1, :], temperature, top_k, top_p)[1]


def first_position_for_the_last(logits, *, temperature, top_k, top_p):
    return parts(logits[:, 0, :], temperature, top_k, top_p)[1]


def takes_numpy(logits, *, temperature, top_k, top_p):
    return parts(torch.from_numpy(logits), temperature, top_k, top_p)[1].numpy()


def takes_numpy_and_ignores_top_k(logits, *, temperature, top_k, top_p):
    return takes_numpy(logits, temperature=temperature, top_k=None, top_p=top_p)


RIGHT = {
    uint8_mask: {"answer": "mask"},
    float_mask: {"answer": "mask"},
    numpy_mask: {"answer": "mask", "arrays": "torch"},
    finfo_min: {"answer": "filled"},
    adds_minus_1e9: {"answer": "filled"},
    probabilities: {"answer": "probabilities"},
    unnormalised: {"answer": "unnormalised"},
    of_probabilities: {"input": "probabilities", "answer": "probabilities"},
    one_row: {"shape": "row"},
    sequences: {"shape": "sequence"},
    last_position: {"shape": "last-position"},
    takes_numpy: {"arrays": "numpy"},
}
PLANTED = [
    Planted("keep-mask", target, fails)
    for target, fails in (
        (numpy_mask_with_one_more, "top-k"),
        (mask_but_logits_if_nothing_is_dropped, "output"),
        (inverted_uint8_mask, "ranking"),
        (finfo_min_with_one_more, "top-k"),
        (fill_of_minus_100, "output"),
        (fills_every_token_of_a_tied_row, "non-empty"),
        (dropped_logits_set_to_zero, "top-k"),
        (probabilities_with_one_more, "top-k"),
        (probabilities_without_the_temperature, "output"),
        (renormalised_with_an_epsilon, "output"),
        (small_probabilities_flushed, "off"),
        (softmax_forgotten, "top-p"),
        (one_row_with_one_more, "top-k"),
        (sequences_masked_as_their_first_position, "ranking"),
        (first_position_for_the_last, "ranking"),
        (takes_numpy_and_ignores_top_k, "top-k"),
    )
]
