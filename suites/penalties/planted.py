"""Planted penalties faults, and correct controls in several styles."""

import functools
import math
from collections import Counter

import numpy as np
import torch

from suites.batch import faults
from suites.planted import Planted


def _column(value, logits):
    return torch.as_tensor(value, dtype=torch.float32, device=logits.device).reshape(-1, 1)


def _counts(histories, logits):
    counts = np.zeros(logits.shape, np.int64)
    for row, history in enumerate(histories):
        counts[row] = np.bincount(np.array(history, np.int64), minlength=logits.shape[1])
    return torch.from_numpy(counts).to(logits.device)


def _dense_bias(logit_bias, logits):
    bias = np.zeros(logits.shape, np.float32)
    for row, entries in enumerate(logit_bias):
        bias[row, list(entries)] = list(entries.values())
    return torch.from_numpy(bias).to(logits.device)


def _repeat(logits, penalty):
    return torch.where(logits > 0, logits / penalty, logits * penalty)


def _dense(logits, given, count=_counts, repeat=_repeat):
    """Right as it stands. The faults change an argument, or how it counts or repeats."""
    counts = count(given["output_tokens"], logits)
    seen = (counts != 0) | (count(given["prompt_tokens"], logits) != 0)
    values = logits.float() + _dense_bias(given["logit_bias"], logits)
    values = torch.where(seen, repeat(values, _column(given["repetition_penalty"], logits)), values)
    values -= _column(given["frequency_penalty"], logits) * counts
    return values - _column(given["presence_penalty"], logits) * (counts != 0)


# Controls.


def dense(logits, **given):
    return _dense(logits, given).to(logits.dtype)


def in_place_in_the_logits_dtype(logits, **given):
    """Every step rounds in half precision, and so do the parameters and the reciprocal."""
    repetition, frequency, presence = (
        _column(given[f"{name}_penalty"], logits).to(logits.dtype)
        for name in ("repetition", "frequency", "presence")
    )
    counts = _counts(given["output_tokens"], logits)
    logits -= frequency * counts.to(logits.dtype)
    logits -= presence * (counts > 0)
    scale = torch.where(counts > 0, repetition, 1.0)
    logits *= torch.where(logits > 0, 1 / scale, scale)
    logits += _dense_bias(given["logit_bias"], logits).to(logits.dtype)


def one_subtraction_for_each_occurrence(logits, **given):
    """The float32 sum drifts as the count grows. The bias and frequency come before repetition."""
    values = (logits.float() + _dense_bias(given["logit_bias"], logits)).cpu().numpy()
    frequency = _column(given["frequency_penalty"], logits).expand(len(logits), 1).cpu().numpy()
    for row, output in enumerate(given["output_tokens"]):
        np.subtract.at(values[row], np.array(output, np.int64), frequency[row, 0])
    in_output = _counts(given["output_tokens"], logits) > 0
    values = torch.from_numpy(values).to(logits.device)
    values -= _column(given["presence_penalty"], logits) * in_output
    seen = in_output | (_counts(given["prompt_tokens"], logits) > 0)
    return torch.where(seen, _repeat(values, _column(given["repetition_penalty"], logits)), values)


def python_loop_without_a_prompt(logits, *, output_tokens, frequency_penalty, presence_penalty):
    values = logits.double().cpu().numpy()
    for row, output in enumerate(output_tokens):
        for token, count in Counter(output).items():
            values[row, token] -= count * frequency_penalty + presence_penalty
    return torch.from_numpy(values).to(logits.device)


# Faults of the call.


def raises_on_an_empty_history(logits, **given):
    for output in given["output_tokens"]:
        max(output)
    return _dense(logits, given)


def keeps_the_padding_column(logits, **given):
    return torch.nn.functional.pad(_dense(logits, given), (0, 1))


def returns_bfloat16(logits, **given):
    return _dense(logits, given).bfloat16()


def stride_taken_for_the_width(logits, **given):
    packed = logits.as_strided(logits.shape, (logits.shape[1], 1))
    packed.copy_(_dense(packed, given))


def appends_the_output_to_the_prompt(logits, **given):
    for prompt, output in zip(given["prompt_tokens"], given["output_tokens"], strict=True):
        prompt += output
    return _dense(logits, given)


# Faults of arithmetic.


def blends_with_a_mask(logits, **given):
    seen = _counts(given["output_tokens"], logits) > 0
    return _dense(logits, given) * seen + _dense(logits, given) * ~seen


def takes_the_sign_by_dividing(logits, **given):
    def repeat(values, penalty):
        finite = values.nan_to_num()
        return values * (1 / penalty).where(finite > 0, penalty) * (finite / finite)

    return _dense(logits, given, repeat=repeat)


def tiny_repetition_is_zero_in_float32(logits, **given):
    return _dense(logits, given)


def divides_negative_logits_too(logits, **given):
    return _dense(logits, given, repeat=lambda values, penalty: values / penalty)


def repetition_below_one_is_off(logits, **given):
    return _dense(logits, given, repeat=lambda x, penalty: _repeat(x, penalty.clamp(min=1)))


def repetition_for_each_occurrence(logits, **given):
    times = _counts(given["output_tokens"], logits).clamp(1, 3)
    return _dense(logits, given, repeat=lambda x, penalty: _repeat(x, penalty**times))


def sign_taken_before_the_bias(logits, **given):
    return _dense(logits, given, repeat=lambda x, p: torch.where(logits > 0, x / p, x * p))


def order_changes_at_eight_rows(logits, **given):
    if len(logits) >= 8:
        return one_subtraction_for_each_occurrence(logits, **given)
    return _dense(logits, given)


def penalty_held_in_float16(logits, **given):
    frequency = _column(given["frequency_penalty"], logits).half()
    return _dense(logits, given | {"frequency_penalty": frequency})


def negative_presence_is_off(logits, **given):
    presence = _column(given["presence_penalty"], logits).clamp(min=0)
    return _dense(logits, given | {"presence_penalty": presence})


def bias_replaces_the_logit(logits, **given):
    biased = (_dense_bias(given["logit_bias"], logits) != 0) & (logits > -math.inf)
    return _dense(logits.masked_fill(biased, 0), given)


def rounds_after_the_bias(logits, **given):
    logits += _dense_bias(given["logit_bias"], logits)
    return dense(logits, **given | {"logit_bias": [{}] * len(logits)})


# Faults of which tokens and rows.


def _with_histories(logits, given, change):
    changed = {name: change(given[name]) for name in ("prompt_tokens", "output_tokens")}
    return _dense(logits, given | changed)


def frequency_counts_the_prompt(logits, **given):
    both = [a + b for a, b in zip(given["prompt_tokens"], given["output_tokens"], strict=True)]
    return _dense(logits, given | {"output_tokens": both})


def pads_with_token_zero(logits, **given):
    def padded(histories):
        longest = max(map(len, histories), default=0)
        return [history + [0] * (longest - len(history)) for history in histories]

    return _with_histories(logits, given, padded)


def first_rows_bias_for_all(logits, **given):
    return _dense(logits, given | {"logit_bias": given["logit_bias"][:1] * len(logits)})


def skips_the_batch_unless_every_row_uses_frequency(logits, **given):
    frequency = _column(given["frequency_penalty"], logits)
    return _dense(logits, given | {"frequency_penalty": frequency * frequency.all()})


# Faults that need size.


def _counted_in(dtype):
    return lambda histories, logits: _counts(histories, logits).to(dtype).long()


def counts_in_uint8(logits, **given):
    return _dense(logits, given, count=_counted_in(torch.uint8))


def counts_in_bfloat16(logits, **given):
    return _dense(logits, given, count=_counted_in(torch.bfloat16))


def counts_up_in_the_logits_dtype(logits, **given):
    # Adding 1 has no effect from 256 in bfloat16, and from 2,048 in float16.
    stall = 2 / torch.finfo(logits.dtype).eps
    return _dense(logits, given, count=lambda *arguments: _counts(*arguments).clamp(max=stall))


def counts_wrap_at_16_bits(logits, **given):
    return _dense(logits, given, count=lambda *arguments: _counts(*arguments) & 0xFFFF)


def sees_the_last_131072_tokens(logits, **given):
    return _with_histories(logits, given, lambda rows: [row[-131_072:] for row in rows])


def keeps_65536_distinct_tokens(logits, **given):
    def count(histories, logits):
        counts = _counts(histories, logits)
        return counts * ((counts > 0).cumsum(1) <= 65_536)

    return _dense(logits, given, count=count)


def token_ids_in_16_bits(logits, **given):
    return _with_histories(logits, given, lambda rows: [[t & 0xFFFF for t in r] for r in rows])


def loses_the_sign_bit_of_a_word(logits, **given):
    prompts = [[t for t in prompt if t % 32 != 31] for prompt in given["prompt_tokens"]]
    return _dense(logits, given | {"prompt_tokens": prompts})


def bias_cut_at_1024_tokens(logits, **given):
    biases = [dict(list(bias.items())[:1024]) for bias in given["logit_bias"]]
    return _dense(logits, given | {"logit_bias": biases})


def _first_chunks_penalties(logits, given, chunk):
    rows = torch.arange(len(logits), device=logits.device) % chunk
    presence = _column(given["presence_penalty"], logits).expand(len(logits), 1)
    return _dense(logits, given | {"presence_penalty": presence[rows]})


def penalties_restart_every_1024_rows(logits, **given):
    return _first_chunks_penalties(logits, given, 1024)


def penalties_restart_every_2m_logits(logits, **given):
    return _first_chunks_penalties(logits, given, max(1, 2**21 // logits.shape[1]))


planted = functools.partial(Planted, "penalties")


def _conventions(prompt, order, bias):
    return {"prompt": prompt, "order": f"repetition-{order}", "bias": bias}


PLANTED = [
    planted(dense, conventions=_conventions("counted", "first", "first")),
    planted(in_place_in_the_logits_dtype, conventions=_conventions("ignored", "last", "last")),
    planted(
        one_subtraction_for_each_occurrence, conventions=_conventions("counted", "last", "first")
    ),
    planted(python_loop_without_a_prompt, options={"domain": {"params": "scalar"}}),
    planted(divides_negative_logits_too, "repetition"),
    planted(raises_on_an_empty_history, "runs"),
    planted(keeps_the_padding_column, "output"),
    planted(returns_bfloat16, "output"),
    planted(stride_taken_for_the_width, "memory"),
    planted(appends_the_output_to_the_prompt, "input-unchanged"),
    planted(blends_with_a_mask, "neg-inf"),
    planted(
        tiny_repetition_is_zero_in_float32, "neg-inf", options={"domain": {"repetition": "extreme"}}
    ),
    planted(takes_the_sign_by_dividing, "no-nan"),
    planted(repetition_below_one_is_off, "repetition"),
    planted(repetition_for_each_occurrence, "repetition"),
    planted(sign_taken_before_the_bias, "combined"),
    planted(order_changes_at_eight_rows, "combined"),
    planted(penalty_held_in_float16, "frequency"),
    planted(negative_presence_is_off, "presence"),
    planted(bias_replaces_the_logit, "bias"),
    planted(rounds_after_the_bias, "rounded-once", options={"properties": ["rounded-once"]}),
    planted(frequency_counts_the_prompt, "other-tokens"),
    planted(pads_with_token_zero, "other-tokens"),
    planted(first_rows_bias_for_all, "other-rows"),
    planted(skips_the_batch_unless_every_row_uses_frequency, "frequency"),
    planted(counts_in_uint8, "presence", aimed=True),
    planted(counts_in_bfloat16, "frequency", aimed=True),
    planted(counts_up_in_the_logits_dtype, "frequency", aimed=True),
    planted(counts_wrap_at_16_bits, "presence", aimed=True),
    planted(sees_the_last_131072_tokens, "repetition", aimed=True),
    planted(keeps_65536_distinct_tokens, "repetition", aimed=True),
    planted(token_ids_in_16_bits, "repetition", aimed=True),
    planted(loses_the_sign_bit_of_a_word, "repetition", aimed=True),
    planted(bias_cut_at_1024_tokens, "bias", aimed=True),
    planted(penalties_restart_every_1024_rows, "combined", aimed=True),
    planted(penalties_restart_every_2m_logits, "combined", aimed=True),
    *faults.planted_in(globals(), "penalties", dense, "combined"),
]
