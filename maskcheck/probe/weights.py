"""The weights of a one-layer Llama that gives the logits of `design`.

The hidden state is always one-hot, so the logits are one column of the output matrix. Only a token
that selects a column has an embedding. Queries and keys are 0, so attention is uniform: it copies
a row's letter from anywhere in the prompt, and the last RMSNorm undoes the averaging.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskcheck.probe import design

HIDDEN = 64
NORM_EPSILON = 1e-20
"""Small enough to vanish beside a letter that is averaged over the whole context."""
_NORMALISED = math.sqrt(HIDDEN)
"""What RMSNorm makes of the one entry of a one-hot vector."""


class Tensor(NamedTuple):
    hugging_face_name: str
    gguf_name: str
    values: NDArray[np.float32]


class Shape(NamedTuple):
    """All the heads share one key and one value."""

    hidden: int
    heads: int = 1
    rope_theta: float = 10_000.0


class Model(NamedTuple):
    shape: Shape
    tensors: list[Tensor]


@dataclass(frozen=True)
class _Column:
    selector: bytes
    logits: Mapping[bytes, float]
    lasts: bool = False
    """It holds wherever the selector is in the context, and not only where it comes last."""


def _columns(vocabulary: int, draft: bool) -> Iterator[_Column]:
    def logits(row: design.Row) -> dict[bytes, float]:
        # A draft is sure of itself, and its favourite is the target's second choice now and then.
        values = list(row.values())
        if draft:
            values = [2 * value + 3 * (index % 4 == 1) for index, value in enumerate(values)]
        return {token.encode(): value for token, value in zip(row, values, strict=True)}

    for letter, row in design.ROWS.items():
        yield _Column(letter.encode(), logits(row), lasts=True)
    for token, row in design.CHAIN_ROWS.items():
        yield _Column(token.encode(), logits(row))
    scripts = {letter: script.pieces for letter, script in design.SCRIPTS.items()}
    scripts[design.IDENTITY] = (design.identity(vocabulary).encode(),)
    for letter, pieces in scripts.items():
        for selector, following in itertools.pairwise(
            [letter.encode(), *pieces, design.END.encode()]
        ):
            yield _Column(selector, {following: 0.0})


def model(vocabulary: int, draft: bool) -> Model:
    ids = design.token_ids(vocabulary)
    embedding = np.zeros((vocabulary, HIDDEN), np.float32)
    output = np.full((vocabulary, HIDDEN), design.FLOOR, np.float32)
    value = np.zeros((HIDDEN, HIDDEN), np.float32)
    for index, column in enumerate(_columns(vocabulary, draft)):
        embedding[ids[column.selector], index] = _NORMALISED
        value[index, index] = column.lasts
        for token, logit in column.logits.items():
            output[ids[token], index] = logit

    zeros = np.zeros((HIDDEN, HIDDEN), np.float32)
    return llama(
        Shape(HIDDEN),
        embedding=embedding,
        attention_norm=1,
        attention=(zeros, zeros, value, np.eye(HIDDEN, dtype=np.float32)),
        output_norm=1 / _NORMALISED,
        output=output,
    )


def llama(
    shape: Shape,
    *,
    embedding: NDArray[np.float32],
    attention_norm: float,
    attention: tuple[NDArray[np.float32], ...],
    output_norm: float,
    output: NDArray[np.float32],
) -> Model:
    """One layer, whose MLP adds nothing. `attention` has the four projections, the query first."""
    ones = np.ones(shape.hidden, np.float32)
    zeros = np.zeros((shape.hidden, shape.hidden), np.float32)
    query, key, value, mixing = attention
    layer = [
        ("input_layernorm", "attn_norm", ones * np.float32(attention_norm)),
        ("self_attn.q_proj", "attn_q", query),
        ("self_attn.k_proj", "attn_k", key),
        ("self_attn.v_proj", "attn_v", value),
        ("self_attn.o_proj", "attn_output", mixing),
        ("post_attention_layernorm", "ffn_norm", ones),
        ("mlp.gate_proj", "ffn_gate", zeros),
        ("mlp.up_proj", "ffn_up", zeros),
        ("mlp.down_proj", "ffn_down", zeros),
    ]
    tensors = [
        Tensor("model.embed_tokens.weight", "token_embd.weight", embedding),
        Tensor("model.norm.weight", "output_norm.weight", ones * np.float32(output_norm)),
        Tensor("lm_head.weight", "output.weight", output),
        *(Tensor(f"model.layers.0.{a}.weight", f"blk.0.{b}.weight", w) for a, b, w in layer),
    ]
    return Model(shape, tensors)
