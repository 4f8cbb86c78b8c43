"""Sample cases: many shallow ones over keep-mask's rows, a few deep ones, and rare coins."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from hypothesis import reject
from hypothesis import strategies as st

from maskcheck.cases import power
from maskcheck.cases.keep_mask import KeepMaskCase
from maskcheck.cases.logits import Logits, Recipe, rounded
from maskcheck.cases.sample import SampleCase, filter_scope, within
from maskcheck.strategies import coins
from maskcheck.strategies.choices import Chooser, chooser
from maskcheck.strategies.domains import KEEP_MASK, Keys
from maskcheck.strategies.keep_mask import choose_case
from maskcheck.strategies.logits import Size, layout

Family = Literal["small", "rare-coins", "deep", "medium", "wide"]

POWER = (
    power.VALUES,
    "the distortion to look for, in total variation; auto: the least that its speed allows",
)
DOMAIN: Keys = {
    **KEEP_MASK,
    "input": (("logits", "probabilities"), "probabilities: in float32, with no temperature"),
    "seeds": (("any", "31-bit"), "any: seeds go up to 2^62"),
    "power": POWER,
}
_MASKED = -math.inf
_SHALLOW = 256
"""A shallow case draws from each row this many times less often than a deep one."""
_CELLS_FOR_A_DRAW = 2
"""A case with wide rows gets this many logits for each draw of a deep case."""
_MOST_ROWS = 5


def _seeds(choose: Chooser, domain: Mapping[str, str]) -> dict[str, int]:
    large = (2**31 - 2, 2**32 - 2, 2**53 + 1, 2**62) if domain["seeds"] == "any" else ()
    seed = choose((0, 1, 42, *large, -1, -1, -1, -1, -1, -1))
    return {
        "seed": choose(range(2**30)) if seed < 0 else seed,
        "position": choose((0, 0, 1, 250, 4095, 65_530, 1_000_000)),
        "run": choose((1, 8, 8, 2, 1024)),
    }


def _filters(
    choose: Chooser, size: Size, domain: Mapping[str, str], keywords: frozenset[str], nightly: bool
) -> KeepMaskCase:
    filters = choose_case(choose, size, *filter_scope(domain, keywords), nightly)
    # Repeating the rows makes the batch tall, so a few distinct ones are enough.
    return filters.with_rows(range(min(filters.rows, 2 if size == "wide" else _MOST_ROWS)))


def _shallow(choose: Chooser, filters: KeepMaskCase, most: int) -> SampleCase:
    if not filters.rows:
        return SampleCase(filters)
    draws = max(2, most // _SHALLOW)
    # Kernels change path with the batch size, so some cases keep to a small batch.
    repeats = choose((draws, draws, draws, draws, 1, 1, 3, 16))
    repeats, calls = power.in_batches(draws, largest=repeats)
    return SampleCase(filters, repeats, min(calls, 8))


def from_wide_rows(filters: KeepMaskCase, most: int) -> SampleCase:
    """As many draws as cost about what a deep case of `most` draws does."""
    draws = most * _CELLS_FOR_A_DRAW // (filters.rows * filters.logits.width)
    return SampleCase(filters, max(1, min(draws, most // _SHALLOW) // 2), calls=2)


def _deep(filters: KeepMaskCase, most: int) -> SampleCase:
    return SampleCase(filters, *power.in_batches(most))


def _one_row(*logits: float, dtype: Any = "float32", **parameters: Any) -> KeepMaskCase:
    row = tuple(rounded(logits, dtype).tolist())
    return KeepMaskCase(Logits(len(row), (row,), dtype), **parameters)


def _ordinary_row(
    choose: Chooser, domain: Mapping[str, str], keywords: frozenset[str]
) -> KeepMaskCase:
    """Up to 8 tokens that share the mass, so that any distortion has room to show."""
    logits = [choose(range(64)) / -32 for _ in range(choose((2, 3, 4, 5, 6)))]
    logits.insert(choose(range(len(logits) + 1)), choose((_MASKED, -5.0, -7.0)))
    settings = {
        "temperature": choose((1.0, 0.7, 1.3, 0.5)),
        "top_k": choose((None, 2, 3, 4)),
        "top_p": choose((None, 0.9, 0.7)),
        "min_p": choose((None, None, 0.2)),
    }
    taken = {name: value for name, value in settings.items() if name in keywords}
    return _one_row(*logits, dtype=layout(choose, domain)[0], **taken)


def _under_a_rare_coin(choose: Chooser, keywords: frozenset[str]) -> SampleCase:
    """A row whose first or last tokens must not be drawn, with an extreme first coin."""
    count = choose((1, 1, 2, 3, 5, 7, 10, 12, 13, 25, 41))
    step = choose((0, 1 / 8, 1 / 3))
    live = [-step * choose(range(8)) if step and count < 12 else 0.0 for _ in range(count)]
    cut_by_top_k = "top_k" in keywords and choose((False, False, True))
    outside = -3.0 if cut_by_top_k else _MASKED
    logits = [*[outside] * choose((1, 0, 2)), *live, *[outside] * choose((1, 1, 0))]
    seed, position = choose(coins.rare_seeds(choose(range(min(len(logits), 4)))))
    filters = _one_row(*logits, top_k=count if cut_by_top_k else None)
    return SampleCase(filters, seed=seed, position=position)


def _draw(
    draw: st.DrawFn,
    family: Family,
    domain: Mapping[str, str],
    keywords: frozenset[str],
    nightly: bool,
) -> SampleCase:
    choose, most = chooser(draw), power.most_draws(domain)
    if family == "rare-coins":
        case = _under_a_rare_coin(choose, keywords)
    else:
        if family == "deep":
            case = _deep(_ordinary_row(choose, *filter_scope(domain, keywords)), most)
        elif family == "small":
            case = _shallow(choose, _filters(choose, family, domain, keywords, nightly), most)
        else:
            case = from_wide_rows(_filters(choose, family, domain, keywords, nightly), most)
        case = case.but(**_seeds(choose, domain))
    return within(case, domain, keywords) or reject()


def sample_cases(
    family: Family, domain: Mapping[str, str], keywords: frozenset[str], nightly: bool
) -> st.SearchStrategy[SampleCase]:
    return st.composite(_draw)(family, domain, keywords, nightly)


def _for_a_leak() -> Iterator[SampleCase]:
    """Cases that draw a masked token which has been left a probability of about 10^-12.

    An epsilon in a sum, a log or a clamp does that. Sampling would not show it here, but a real
    vocabulary has 10^5 such tokens in every draw.
    """
    # One coin for the row lands among the many masked tokens at one end of it.
    middle = KeepMaskCase(Logits(4097, (Recipe("empty", planted=((2048, 0.0),)),)))
    for seed in (*coins.DOUBLE_LOW.values(), *coins.DOUBLE_HIGH.values()):
        yield SampleCase(middle, seed=seed)

    for seed, favoured, handicapped in (coins.TORCH_UPSET, coins.NUMPY_UPSET):
        tokens = range(max(favoured, handicapped) + 1)
        alone = [0.0 if token == handicapped else _MASKED for token in tokens]
        # In float16 the coin itself can round to 0.
        for dtype in ("float32", "float16"):
            yield SampleCase(_one_row(*alone, dtype=dtype), seed=seed)
        # Each filter cuts the tokens at -6.
        tail = [-3.0, *(max(logit, -6.0) for logit in alone[1:])]
        for name, value in (("top_k", 2), ("top_p", 0.75), ("min_p", 0.125)):
            yield SampleCase(_one_row(*tail, **{name: value}), seed=seed)


def _for_a_lost_tail(domain: Mapping[str, str]) -> Iterator[SampleCase]:
    """Cases that show a sampler cutting tokens that no filter asks it to cut.

    A token that is never drawn shows only in a row where it should have been drawn often.
    """
    dtype: Any = domain["dtype"].replace("all", "float32").split(",")[0]
    nearly_flat = (Recipe("uniform", scale=0.25),)
    # As in `top_k or 50`, or a kernel that ranks 1,024 tokens at most. Top-k is off in each.
    for top_k in (None, 0, -1, 4099):
        yield SampleCase(KeepMaskCase(Logits(4099, nearly_flat, dtype), top_k=top_k), 32, calls=2)
    yield SampleCase(KeepMaskCase(Logits(32_000, nearly_flat, dtype)), 48, calls=2)
    # The last token of a large top-k should come about 40 times in each half.
    for top_k in (50, 129):
        row = _one_row(*(-token / 256 for token in range(top_k + 7)), top_k=top_k)
        yield SampleCase(row, 50 * top_k, calls=2)


def aimed_cases(
    domain: Mapping[str, str], keywords: frozenset[str], nightly: bool
) -> Iterator[SampleCase]:
    """Cases for every seed. The caller leaves out those that the target does not take."""
    # A coin of 0 takes a running sum's first token. As Gumbel noise, it sinks a lone token.
    for token in (0, 1):
        for seed, position in coins.rare_seeds(token):
            yield SampleCase(_one_row(_MASKED, 0.0, _MASKED), seed=seed, position=position)
    # The last coin passes a running sum that rounds down, which some of these rows' sums do.
    for count in (7, 12, 25, 41, 47):
        row = _one_row(*[0.0] * count, _MASKED)
        for seed, position in ((coins.TORCH_LAST[0], 0), coins.TRITON_LAST[0]):
            yield SampleCase(row, seed=seed, position=position)
        yield from (SampleCase(row, seed=seed) for seed in coins.DOUBLE_HIGH.values())
    yield from _for_a_leak()

    if domain["power"] != power.NONE:
        yield from _for_a_lost_tail(domain)

    most = power.most_draws(domain)
    mixed = Logits(4, ((0.0, 0.5, -0.5, 0.25), (0.25, 0.0, 0.5, -1.0), (-0.5, 0.0, 0.25, 0.125)))
    neighbours: list[dict[str, Any]] = [
        {"temperature": (1.0, 0.0, 0.5)},
        {"top_k": (4, 2, 3)},
        {"top_p": (1.0, 0.5, 0.75)},
        {"min_p": (0.0, 0.5, 0.75)},
    ]
    for parameters in neighbours:
        # Three rows, so that a batch cut into chunks of a power of 2 starts each at another row.
        yield SampleCase(KeepMaskCase(mixed, **parameters), max(2, most // _SHALLOW), 2, run=8)

    # All the mass is on the last token, which is past 16 bits and in a part of a block.
    last = Recipe("empty", planted=((65_536 + 33, 0.0),))
    yield SampleCase(KeepMaskCase(Logits(65_536 + 34, (last,))))
    # Half the mass is on the last token, alone in its block, and half is on many rare tokens.
    for width, planted in ((33, ((32, 3.5),)), (1025, ((1024, 7.0),))):
        yield from_wide_rows(KeepMaskCase(Logits(width, (Recipe("flat", planted=planted),))), most)
    # Greedy is not the same as any low temperature.
    close = _one_row(0.0, -(2.0**-12), temperature=0.0)
    yield SampleCase(close, max(2, most // _SHALLOW // 16), calls=2)
    yield _deep(_one_row(0.0, -0.5, _MASKED, -7.0, -1.0), most).but(run=8)
    all_filters = {"temperature": 0.75, "top_k": 4, "top_p": 0.875, "min_p": 0.125}
    _, usable = filter_scope(domain, keywords)
    if taken := {name: value for name, value in all_filters.items() if name in usable}:
        yield _deep(_one_row(-1.0, 0.0, -3.0, -0.25, -0.5, **taken), most).but(seed=1)
    if nightly and most == max(power.DRAWS.values()):
        # For any other generator: 2^27 coins on masked tokens hold each end point about 8 times.
        few = Recipe("empty", planted=((5, 0.0), (30_000, -1.0)))
        yield SampleCase(KeepMaskCase(Logits(1 << 15, (few,))), repeats=128, calls=32)
