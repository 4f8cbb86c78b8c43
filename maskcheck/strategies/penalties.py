"""Cases for the penalties contract: drawn ones of several sizes, and fixed ones at boundaries."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from hypothesis import strategies as st

from maskcheck.cases.logits import DTYPES, LARGEST, REAL_VOCABULARIES, Logits, Recipe, Row, exact
from maskcheck.cases.penalties import (
    FLOAT16_OUTPUT,
    KEYWORDS,
    PENALTIES,
    SHORT_BIAS,
    SHORT_HISTORY,
    History,
    PenaltiesCase,
    Penalty,
    Request,
    Run,
)
from maskcheck.strategies import domains
from maskcheck.strategies.choices import Chooser, chooser, one_in, per_row
from maskcheck.strategies.logits import layout, token_near_an_edge

Size = Literal["small", "medium", "long", "tall", "wide"]

DOMAIN: domains.Keys = {
    **{key: domains.BITMASK_APPLY[key] for key in ("dtype", "layout", "rows")},
    "params": (("any", "scalar", "per-row"), "any: a Python number, or one value for each row"),
    "history": (("any", "short"), f"short: prompt and output have at most {SHORT_HISTORY} tokens"),
    "bias-tokens": (("any", "few"), f"few: a row's bias names at most {SHORT_BIAS} tokens"),
    "values": (("ordinary", "extreme"), "extreme: logits at the dtype's limits too"),
    "repetition": (("ordinary", "extreme"), "ordinary: 0.1 to 2; extreme: 1e-46 to 100"),
}

# Rows, widths and lengths of runs, on both sides of words, blocks and the limits of counters.
_ROWS: Mapping[Size, Sequence[int]] = {
    "small": (1, 1, 2, 2, 2, 3, 4, 0),
    "medium": (1, 2, 3, 8, 9, 17, 33, 65),
    "long": (1, 2, 3),
    "tall": (129, 257, 513),
    "wide": (1, 2, 3),
}
_WIDTHS: Mapping[Size, Sequence[int]] = {
    "small": (2, 3, 3, 4, 5, 8, 1),
    "medium": (31, 32, 33, 64, 65, 129, 257, 1000, 1025, 4097, 8193),
    "long": (3, 33, 257, 1025),
    "tall": (3, 8, 33),
    "wide": REAL_VOCABULARIES,
}
_RUN_LENGTHS: Mapping[Size, Sequence[int]] = {
    "small": (2, 3, 5),
    "medium": (2, 7, 17, 33, 65),
    "long": (127, 128, 255, 256, 257, 1023, 1025, 2049, 4097, 8193, 32_768, 65_536, 70_000),
    "tall": (2, 3),
    "wide": (2, 300, 1025),
}
_MOST_PIECES = 4

_LOGITS = (1.0, -1.0, 4.0, 0.0, -math.inf, 0.3, -0.3, 2.7, -5.1, 17.9, -23.3, 1e-3, -math.inf, 90.0)
_BIASES = (1.0, -1.0, 0.1, -2.5, 7.3, 100.0, -100.0, 0.0)
_ADDITIVE = (1.0, 0.5, -1.0, 0.1, 2.0, -2.0, -0.3, 0.01, 1e-3)
_VALUES: Mapping[Penalty, Sequence[float]] = {
    "repetition_penalty": (2.0, 1.1, 1.3, 0.5, 0.9, 1.05, 1.001, 0.1),
    "frequency_penalty": _ADDITIVE,
    "presence_penalty": _ADDITIVE,
}
_EXTREME_REPETITION = (1e-46, 1e-40, 1e-30, 1e-3, 10.0, 100.0)


def _history(choose: Chooser, tokens: Sequence[int], lengths: Sequence[int]) -> History:
    def piece() -> int | Run:
        token = choose(tokens)
        step = choose((None, None, 0, 1, None, 0, 37))
        return token if step is None else Run(token, choose(lengths), step)

    return tuple(piece() for _ in range(choose((1, 2, 0, 3, _MOST_PIECES))))


def _logits_row(
    choose: Chooser, width: int, tokens: Sequence[int], values: Sequence[float], dtype: str
) -> Row:
    if width <= 8:
        return tuple(exact(choose(values), dtype) for _ in range(width))
    planted = tuple((token, exact(choose(values), dtype)) for token in tokens[:3])
    return Recipe("gaussian", choose(range(4)), 4.0, choose((0.0, 10.0, -10.0)), planted)


def _penalty(choose: Chooser, name: Penalty, domain: Mapping[str, str], in_tensor: bool) -> float:
    if name == "repetition_penalty" and domain["repetition"] == "extreme" and one_in(choose, 2):
        value = choose(_EXTREME_REPETITION)
        if exact(value) == 0:  # Only a Python number can be so small.
            return exact(1e-45) if in_tensor else value
        return exact(value)
    return exact(choose(_VALUES[name]))


@st.composite
def penalties_cases(
    draw: st.DrawFn,
    size: Size = "small",
    *,
    domain: Mapping[str, str] | None = None,
    keywords: Iterable[str] = KEYWORDS,
) -> PenaltiesCase:
    """Batches in which a few tokens meet in the prompt, the output and the bias of many rows."""
    choose, domain, keywords = chooser(draw), domains.complete(DOMAIN, domain), set(keywords)
    rows, width = choose(_ROWS[size]), choose(_WIDTHS[size])
    if domain["rows"] == "non-empty":
        rows = max(rows, 1)
    dtype, gap = layout(choose, domain)
    tokens = range(width) if width <= 8 else [token_near_an_edge(choose, width) for _ in range(5)]
    logit_values: Sequence[float] = _LOGITS
    if domain["values"] == "extreme":
        logit_values = (*_LOGITS, -LARGEST[dtype], -LARGEST[dtype], LARGEST[dtype])
    longest = FLOAT16_OUTPUT // _MOST_PIECES if dtype == "float16" else math.inf
    if domain["history"] == "short":
        longest = SHORT_HISTORY // (2 * _MOST_PIECES)
    lengths = [length for length in _RUN_LENGTHS[size] if length <= longest]

    # Often one step is on alone: that names the faulty step, and takes the short cuts in engines.
    steps = [name for name in (*PENALTIES, "logit_bias") if name in keywords]
    steps = choose([*([name] for name in steps), *[steps] * 3, steps[:2], steps[::3], steps[1:]])
    forms = {"any": (False, True), "scalar": (False,), "per-row": (True,)}[domain["params"]]
    tensors = tuple(name for name in PENALTIES if name in keywords and choose(forms))
    scalars = {
        name: _penalty(choose, name, domain, in_tensor=False)
        for name in PENALTIES
        if name in steps and name not in tensors
    }

    def request(pick: Chooser, row: int) -> Request:
        fields: dict[str, Any] = dict(scalars.items())
        for history in ("prompt_tokens", "output_tokens"):
            if history in keywords:
                fields[history] = _history(pick, tokens, lengths)
        for name in tensors:
            if name in steps and not one_in(pick, 3):
                fields[name] = _penalty(pick, name, domain, in_tensor=True)
        if "logit_bias" in steps:
            bias = {pick(tokens): exact(pick(_BIASES)) for _ in range(pick((1, 0, 2, 4)))}
            fields["logit_bias"] = tuple(bias.items())
        return Request(**fields)

    values = per_row(
        choose, rows, lambda pick, _: _logits_row(pick, width, tokens, logit_values, dtype)
    )
    logits = Logits(width, values, dtype, gap)
    return PenaltiesCase(logits, per_row(choose, rows, request), tensors)


def aimed_cases(
    domain: Mapping[str, str], keywords: frozenset[str], nightly: bool
) -> Iterator[PenaltiesCase]:
    """Cases that cross each size at which real code runs out of room, in the target's forms."""
    names = domain["dtype"].split(",")
    dtypes = [dtype for dtype in DTYPES if dtype in names or "all" in names]
    lacking = [keyword for keyword in KEYWORDS if keyword not in keywords]
    for width, requests in _aimed_batches(nightly):
        requests = [request.without(*lacking) for request in requests]
        if domain["params"] == "scalar":
            shared = {name: getattr(requests[-1], name) for name in PENALTIES}
            requests = [request.but(**shared) for request in requests]
        # Flat rows show any change. Their sign and size differ, so a mix-up of rows shows too.
        rows = [Recipe("flat", offset=(3.0, -2.0, 5.0)[row % 3]) for row in range(len(requests))]
        case = PenaltiesCase(Logits(width, tuple(rows), dtypes[0]), tuple(requests), PENALTIES)
        yield case
        # Code often counts in the logits' own dtype, so the cheap cases come in every dtype.
        if case.cost == 1 and case.uses("frequency_penalty"):
            for dtype in dtypes[1:]:
                yield case.but(logits=Logits(width, tuple(rows), dtype))


def _aimed_batches(nightly: bool) -> Iterator[tuple[int, list[Request]]]:
    """Each is a width and its requests."""
    repetition = Request(repetition_penalty=2.0)
    frequency = Request(frequency_penalty=0.25)
    presence = Request(presence_penalty=1.0)
    together = Request(repetition_penalty=1.5, frequency_penalty=0.5, presence_penalty=-1.0)

    # Counters of 8 and 16 bits wrap to 0 at these counts, and bfloat16 and float16 stop counting.
    for counts in (128, 256, 257), (2049, 4097), (32_768, 65_536, 70_000):
        output = tuple(Run(token, count) for token, count in enumerate(counts))
        for step in (repetition, frequency, presence):
            yield 4, [step.but(output_tokens=output)]
        yield 4, [repetition.but(prompt_tokens=output)]

    # Tokens at the two ends of a history, which a window or a full buffer loses.
    for middle in (SHORT_HISTORY - 2, 131_073):
        history = (0, Run(1, middle), 2)
        yield 4, [repetition.but(prompt_tokens=history)]
        yield 4, [together.but(output_tokens=history)]
    # A long row before short ones: packed offsets pass 16 bits, and padding outweighs the tokens.
    long_row = together.but(prompt_tokens=(Run(1, 66_000),), output_tokens=(Run(2, 66_000),))
    yield 4, [long_row, together, together.but(prompt_tokens=(2,), output_tokens=(3,))]

    # The sign bit of a word, the edges of a block, and ids past 15, 16 and 17 bits.
    edges = (31, 8191, 8192, 32_768, 65_536, 131_072)
    for width in (151_936, 262_145):
        tokens = (*edges, width - 1)
        yield width, [repetition.but(prompt_tokens=tokens), together.but(output_tokens=tokens)]
        yield width, [Request(logit_bias=tuple((token, 1.0) for token in tokens))]

    # Many distinct tokens in one row.
    for entries in (SHORT_BIAS, 4097):
        yield (
            5000,
            [
                Request(
                    logit_bias=tuple((token, 1.0 + token // 100 % 5) for token in range(entries))
                )
            ],
        )
    yield 70_001, [together.but(prompt_tokens=(Run(0, 70_000, 1),))]
    yield 70_001, [together.but(output_tokens=(Run(0, 70_000, 1),))]

    # Tall batches. Seven kinds of row repeat, so that each is judged once. The last row is like
    # no other, so it shows another row's parameters whatever the size of a chunk.
    for rows, width in (1025, 9), (65, 32_769), *[(65_536, 9), (257, 131_073)] * nightly:
        kinds = [
            Request(
                prompt_tokens=(kind,),
                output_tokens=(width - 1 - kind,) * (1 + kind % 3),
                repetition_penalty=1.125 + kind / 16,
                frequency_penalty=0.25 + kind / 4,
                presence_penalty=-0.125 - kind / 8,
                logit_bias=((kind + 1, 1.0 + kind),),
            )
            for kind in range(8)
        ]
        yield width, [*(kinds[row % 7] for row in range(rows - 1)), kinds[7]]
