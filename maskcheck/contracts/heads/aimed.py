"""Fixed cases at the edges where fused heads change path.

Unless a case says otherwise, its logits are exact in every dtype, so its band is narrow in each.
Every vocabulary is a multiple of 12, so that up to four ranks can share it without padding.
"""

from collections.abc import Iterator

import numpy as np

from maskcheck.batch.axes.labels import IGNORED_LABEL
from maskcheck.batch.logits import Logits
from maskcheck.batch.manner import KEPT_ARGUMENTS, LATER_CALL, VIEWS
from maskcheck.batch.numbers import DTYPES, exact
from maskcheck.contracts.heads.case import HeadCase, Loss
from maskcheck.kit import Scope
from maskcheck.ranks.shards import Sharding

_COOL = exact(0.7)
# The last column of the hidden states is 1, so that of the weight sets the height of a logit.
_HIDDEN = ((1.0, -0.5, 0.25, 1.0), (-0.75, 1.5, 0.5, 1.0), (0.5, 0.25, -1.25, 1.0))
_DIRECTIONS = (
    (0.5, 1.0, -1.0),
    (-1.0, 0.5, 1.5),
    (1.5, -0.5, 0.5),
    (0.0, -1.0, -0.5),
    (-0.5, 1.5, 1.0),
)
_BIAS = (0.5, -1.0, 0.25, 1.0, -0.5)
_ROW_CHUNKS = (128, 512, 1024, 2048, 4096)
_VOCAB_CHUNKS = (1024, 8192, 32_768, 65_536)
"""What verl, Liger, TRL and their kernels work on at a time."""


def _at_height(height: float) -> tuple[tuple[float, ...], ...]:
    return tuple((*direction, height) for direction in _DIRECTIONS)


_PLAIN = HeadCase(Logits(4, _HIDDEN), _at_height(-1.0), (11, 0, 6), _COOL, _BIAS, vocab_size=12)


def _peaked(vocab: int, peaks: tuple[int, ...], heights: tuple[float, ...]) -> HeadCase:
    """A few tokens hold nearly all the mass, so losing one shows even in bfloat16's band."""
    own = tuple((*_DIRECTIONS[place], height) for place, height in enumerate(heights))
    return _PLAIN.but(
        weight=(*_at_height(-20.0), *own),
        bias=(*_BIAS, *_BIAS[: len(peaks)]),
        tokens=(peaks[-1], peaks[0], peaks[1]),
        vocab_size=vocab,
        singles=peaks,
    )


def _small() -> Iterator[HeadCase]:
    for dtype in DTYPES:
        in_dtype = _PLAIN.but(hidden=_PLAIN.hidden.but(dtype=dtype))
        yield in_dtype
        yield in_dtype.but(weight=_at_height(12.0))  # Scaling these in half precision shows.
    yield _PLAIN.but(temperature=1.0, bias=None)
    yield _PLAIN.but(temperature=(_COOL, 1.0, 2.0))
    yield _PLAIN.but(tokens=(3, 3, 3))  # Gradients that are scattered to one token must add up.
    # Only float32 holds these inputs.
    yield _PLAIN.but(hidden=Logits.of(np.array(_HIDDEN) * 1.0037))
    # exp() overflows or underflows unless the maximum is taken off, and 0 is no maximum of these.
    for height in (128.0, -128.0, -2048.0):
        yield _PLAIN.but(weight=_at_height(height))
    # The probability of token 1 is below an epsilon of 1e-8, and that of token 11 is 0 in float32.
    yield _peaked(12, (0, 6, 11), (0.0, 0.5, -160.0)).but(tokens=(11, 1, 0))
    yield _PLAIN.but(temperature=exact(0.01))
    # The rest need domain keys.
    yield _PLAIN.but(tokens=(11, IGNORED_LABEL, 6))
    yield _PLAIN.but(tokens=(IGNORED_LABEL,) * 3)
    yield _PLAIN.but(repeated_to=0)


def _losses_and_layouts() -> Iterator[HeadCase]:
    for loss in (
        Loss("log-probs"),
        Loss("entropy"),
        Loss(plain_sum=True),
        Loss(frozen=("weight", "bias")),
        Loss(frozen=("hidden",)),
        Loss(frozen=("hidden", "weight")),
    ):
        yield _PLAIN.but(loss=loss)
    yield _PLAIN.but(hidden=_PLAIN.hidden.but(gap=3))
    yield _PLAIN.but(transposed=True)
    for manner in (VIEWS, KEPT_ARGUMENTS, LATER_CALL):
        yield _PLAIN.but(manner=manner)
    yield _PLAIN.but(manner=VIEWS, temperature=(_COOL, 1.0, 2.0))
    yield _PLAIN.but(repeated_to=4, sequences=2)
    yield _PLAIN.but(repeated_to=4, sequences=2, sliced=True)
    # The last column lies in a tile that is full, and then in one that is not.
    # Its weights differ here, since a height that all tokens share changes no log-prob.
    uneven = tuple((*direction, last) for direction, last in zip(_DIRECTIONS, _BIAS, strict=True))
    for width in (256, 130, 4100):
        yield _PLAIN.but(weight=uneven, spread_to=width)


def _tall() -> Iterator[HeadCase]:
    for chunk in _ROW_CHUNKS:
        # Few rows feed the loss, so losing one shows even in bfloat16's band.
        yield _PLAIN.but(repeated_to=chunk + 1, loss=Loss(rows=(0, chunk - 1, chunk)))
    yield _PLAIN.but(repeated_to=1024)
    yield _PLAIN.but(repeated_to=4100, temperature=(_COOL, 1.0, 2.0))
    yield _PLAIN.but(repeated_to=2 * 1025, sequences=2)
    yield _PLAIN.but(repeated_to=1030, tokens=(11, IGNORED_LABEL, 6))


def _wide(scope: Scope) -> Iterator[HeadCase]:
    for chunk in _VOCAB_CHUNKS:
        vocab = chunk + 12 - chunk % 12
        # The maximum rises from chunk to chunk, so that a running sum must be rescaled.
        yield _peaked(vocab, (0, chunk - 1, chunk, vocab - 1), (0.0, 0.5, 1.5, 2.0))
    yield _peaked(3072, (5, 1024, 3071), (2.0, 1.0, 0.0))  # It falls, over whole chunks.
    # Every token has a gradient that counts, and a tile that is filled up with zeros shows.
    yield _PLAIN.but(weight=_at_height(-8.0), vocab_size=10_008, tokens=(10_007, 0, 9504))
    last = 151_943  # Past 2**17.
    yield _peaked(last + 1, (0, 70_000, last), (0.0, 0.5, 1.0)).with_rows([0])
    # Many rows and many tokens at once.
    both = [(513, 1032), (129, 8196), *([(4097, 8196)] if scope.is_nightly else [])]
    for rows, vocab in both:
        case = _peaked(vocab, (0, 1023, vocab - 1), (0.0, 0.5, 1.0))
        yield case.but(repeated_to=rows, loss=Loss(rows=(0, 1, rows - 2, rows - 1)))


def _padded() -> Iterator[HeadCase]:
    # Token 6 is the first of a shard, on two ranks and on four.
    for sharding in (
        Sharding(1, 0.0),
        Sharding(3, 2.0),
        Sharding(12, -1.0),  # A whole rank holds nothing but padding.
        Sharding(group="all-but-first"),
        Sharding(group="odd"),
    ):
        yield _PLAIN.but(sharding=sharding)
    # One shard's logits lie far below another's.
    yield _peaked(12, (0, 1), (128.0, 128.0)).but(tokens=(11, 0, 1))


def aimed_cases(sharded: bool, scope: Scope) -> Iterator[HeadCase]:
    of_ranks = _padded() if sharded else ()
    for case in (*_small(), *of_ranks, *_losses_and_layouts(), *_tall(), *_wide(scope)):
        # What a case aims at holds without a bias or a temperature too.
        if "bias" not in scope.keywords:
            case = case.but(bias=None)
        yield case if "temperature" in scope.keywords else case.but(temperature=1.0)


def around(logits: Logits, scope: Scope) -> HeadCase:
    """The case whose head gives these logits. It asks for the second token of each row."""
    identity = tuple(map(tuple, np.eye(logits.width).tolist()))
    return HeadCase(logits, identity, (1,) * len(logits.rows))
