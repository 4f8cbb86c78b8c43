"""Penalties and the bias, for histories that may lie on the device.

Each mention of a token is a key: its place in the batch, and then where it was mentioned. Sorting
brings a place's mentions together, and the first of them updates the logit. So no two writes
meet, and the work does not grow with the vocabulary.
"""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

from collections.abc import Sequence

import torch
import triton
import triton.language as tl

from maskcheck.fast._arguments import Array
from maskcheck.fast._tensors import to_device
from maskcheck.fast._triton import GPU_LIST_TILE, launch, tile
from maskcheck.fast._triton.tiles import widen

# A place's mentions sort in this order.
_BIAS, _OUTPUT, _PROMPT = map(tl.constexpr, range(3))
_SOURCES = tl.constexpr(4)


@triton.jit
def penalised(logit, bias, repetition, subtracted, limit):
    """A float32 logit after its float64 steps. A finite one stays within `limit`."""
    biased = logit.to(tl.float64) + bias
    value = tl.where(biased > 0, biased / repetition, biased * repetition) - subtracted
    value = tl.minimum(tl.maximum(value, -limit), limit)
    return tl.where(tl.abs(biased) < float("inf"), value, biased).to(tl.float32)


@triton.jit
def _store(address, x, wanted):
    if address.dtype.element_ty == tl.bfloat16:
        # As bits, because the interpreter's conversion does not round to the nearest.
        bits = x.to(tl.int32, bitcast=True)
        rounded = tl.where(x == x, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16, 0x7FC0)
        tl.store(address, rounded.to(tl.int16).to(tl.bfloat16, bitcast=True), wanted)
    else:
        tl.store(address, x, wanted)


@triton.jit
def _within_two(penalty):
    return tl.where(penalty == penalty, tl.minimum(tl.maximum(penalty, -2.0), 2.0), 0.0)


@triton.jit(do_not_specialize=["logits", "row_stride", "column_stride", "vocab", "mentions"])
def penalties_kernel(
    logits, row_stride, column_stride, vocab, mentions, keys, output_ends, order, amounts, table,
    limit, COLUMNS: tl.constexpr,
):  # fmt: skip
    """`output_ends` says, for each key, where its place's mentions in the prompt begin."""
    index = tl.program_id(0).to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)
    key = tl.load(keys + index, index < mentions, other=-1)
    before = tl.load(keys + index - 1, (index > 0) & (index < mentions), other=-1)
    place = key // _SOURCES
    first = (key >= 0) & (before < place * _SOURCES)
    has_bias = first & (key % _SOURCES == _BIAS)
    output_end = tl.load(output_ends + index, first, other=0)
    count = output_end - index - has_bias.to(tl.int64)
    after = tl.load(keys + output_end, first & (output_end < mentions), other=-1)
    seen = (count > 0) | (after == place * _SOURCES + _PROMPT)
    bias = tl.zeros((COLUMNS,), tl.float64)
    if amounts is not None:
        bias = tl.load(amounts + tl.load(order + index, has_bias, other=0), has_bias, other=0.0)

    # Values on the device were never checked, so each is brought into its range, or is off.
    row, token = place // vocab, place % vocab
    repetition = tl.load(table + 3 * row, first, other=1.0)
    repetition = tl.where(seen & (repetition > 0) & (repetition < float("inf")), repetition, 1.0)
    frequency = _within_two(tl.load(table + 3 * row + 1, first, other=0.0))
    presence = _within_two(tl.load(table + 3 * row + 2, first, other=0.0))
    subtracted = frequency * count.to(tl.float64) + tl.where(count > 0, presence, 0.0)
    address = logits + row * row_stride + token * column_stride
    logit = widen(tl.load(address, first))
    _store(address, penalised(logit, bias, repetition, subtracted, limit), first)


def _on_device(values: Array | torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
    tensor = values if isinstance(values, torch.Tensor) else torch.from_numpy(values)
    return to_device(tensor, logits)


def _table(penalties: Sequence[Array | torch.Tensor], logits: torch.Tensor) -> torch.Tensor:
    table = logits.new_empty((len(logits), 3), dtype=torch.float64)
    for column, values in zip(table.unbind(1), penalties, strict=True):
        if not isinstance(values, torch.Tensor) and (values == values[0]).all():
            # Filling needs no copy to the device, which a CUDA graph could not hold.
            column.fill_(float(values[0]))
        else:
            column.copy_(_on_device(values, logits))
    return table


def apply_penalties(
    logits: torch.Tensor,
    penalties: Sequence[Array | torch.Tensor],
    in_prompt: Sequence[Array | torch.Tensor],
    in_output: Sequence[Array | torch.Tensor],
    biased: Array,
    amounts: Array,
) -> None:
    """`penalties` are repetition, frequency and presence. A history is some runs of places, of
    which the negative ones are passed over."""
    # The bias comes first, so that a key's index before sorting is that of its amount.
    runs = [
        _on_device(places, logits) * _SOURCES.value + source.value
        for source, history in ((_BIAS, [biased]), (_OUTPUT, in_output), (_PROMPT, in_prompt))
        for places in history
        if len(places)
    ]
    if not runs or not logits.numel():
        return
    keys, order = torch.cat(runs).sort()
    output_ends = torch.searchsorted(keys, keys - keys % _SOURCES.value + _PROMPT.value)
    bias = _on_device(amounts.astype("float64"), logits) if len(amounts) else None
    _, columns = tile(1, len(keys), GPU_LIST_TILE)
    layout = (logits, *logits.stride(), logits.shape[1])
    mentions = (len(keys), keys, output_ends, order, bias)
    settings = (_table(penalties, logits), torch.finfo(logits.dtype).max)
    programs = -(-len(keys) // columns)
    launch(penalties_kernel, logits, programs, *layout, *mentions, *settings, COLUMNS=columns)
    # Autograd must learn of the write, in case it saved these logits for a backward pass.
    torch.autograd.graph.increment_version(logits)
