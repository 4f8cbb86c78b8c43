"""The weights of the echo probe, a one-layer Llama.

A byte's embedding is its eight bits, as +1 and -1. Queries and keys are constant, so that the
rotary embedding alone decides where a head looks. A head that would look before the prompt rests
on its first token, which has no bits. Of the others, the furthest outweighs the rest together.
"""

import math

import numpy as np
from numpy.typing import NDArray

from maskcheck.probe import design, echo
from maskcheck.probe.weights import Model, Shape, llama

_SHAPE = Shape(hidden=128, heads=len(echo.PADDED_LENGTHS), rope_theta=1e8)
_HEAD_SIZE = _SHAPE.hidden // _SHAPE.heads
_PAIRS = _HEAD_SIZE // 2
"""The rotary embedding turns entries `i` and `i + _PAIRS` together, more slowly for a larger i."""
_TURNING = 8
"""The pairs that tell distances apart. At any wrong distance, they lose over 0.5 together."""

# The parts of the hidden state.
_BITS, _COPIED = slice(0, 8), slice(16, 24)
_ONE, _IS_START, _FILLER, _SECOND_FILLER = 8, 9, 10, 11
_SQUARED_LENGTH = 9
"""Of every embedding, so that RMSNorm scales them all alike."""

_KEY, _SHARPNESS = 16, 64
"""A score is `_SHARPNESS` for each pair that lines up."""
_RESTING_SCORE = _TURNING - 0.25
"""Between that of the right distance, and that of every wrong one."""


def _bits(byte: int) -> list[int]:
    return [1 if byte >> place & 1 else -1 for place in range(8)]


def _zeros(rows: int) -> NDArray[np.float32]:
    return np.zeros((rows, _SHAPE.hidden), np.float32)


def _embedding(vocabulary: int) -> NDArray[np.float32]:
    embedding = _zeros(vocabulary)
    embedding[:, _ONE] = 1
    embedding[256:, [_FILLER, _SECOND_FILLER]] = 2
    embedding[:256, _BITS] = [_bits(byte) for byte in range(256)]
    embedding[ord(echo.START), _BITS] = 0
    embedding[ord(echo.START), [_IS_START, _FILLER]] = 2
    return embedding


def _queries_and_keys() -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    queries, keys = _zeros(_SHAPE.hidden), _zeros(_HEAD_SIZE)
    keys[:_TURNING, _ONE] = _KEY
    # The first token has a key in the slowest pair alone, which no distance here turns.
    keys[:_TURNING, _IS_START] = -_KEY / 2
    keys[_PAIRS - 1, _IS_START] = _KEY / 2
    size = _SHARPNESS * math.sqrt(_HEAD_SIZE) / _KEY
    speeds = _SHAPE.rope_theta ** -(np.arange(_TURNING) / _PAIRS)
    for head, length in zip(np.split(queries, _SHAPE.heads), echo.PADDED_LENGTHS, strict=True):
        angles = -(length - 1) * speeds
        head[:_TURNING, _ONE] = size * np.cos(angles)
        head[_PAIRS : _PAIRS + _TURNING, _ONE] = size * np.sin(angles)
        head[_PAIRS - 1, _ONE] = size * _RESTING_SCORE
    return queries, keys


def model(vocabulary: int) -> Model:
    values, mixing, output = _zeros(_HEAD_SIZE), _zeros(_SHAPE.hidden), _zeros(vocabulary)
    values[:8, _BITS] = np.eye(8)
    for head in range(_SHAPE.heads):
        start = head * _HEAD_SIZE
        mixing[_COPIED, start : start + 8] = 4 * 8**head * np.eye(8)
    output[:256, _COPIED] = [_bits(byte) for byte in range(256)]
    end_token = design.token_ids(vocabulary)[design.END.encode()]
    output[end_token], output[ord(echo.END)] = output[ord(echo.END)], 0
    queries, keys = _queries_and_keys()
    return llama(
        _SHAPE,
        embedding=_embedding(vocabulary),
        attention_norm=math.sqrt(_SQUARED_LENGTH / _SHAPE.hidden),
        attention=(queries, keys, values, mixing),
        output_norm=1,
        output=8 * output,
    )
