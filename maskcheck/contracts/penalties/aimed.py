"""Fixed penalties cases, past each size at which real code runs out of room."""

from collections.abc import Iterator

from maskcheck.batch.axes import DTYPE, PARAMS
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.uneven import DISTINCT_ROWS, repeated
from maskcheck.contracts.penalties.axes import SHORT_BIAS, SHORT_HISTORY
from maskcheck.contracts.penalties.case import KEYWORDS, OFF, PENALTIES, PenaltiesCase, Request, Run
from maskcheck.kit import Scope


def around(logits: Logits, scope: Scope) -> PenaltiesCase:
    """The case for a batch that an axis aims at. One step applies to two tokens of each row."""
    history = "output_tokens" if "output_tokens" in scope.keywords else "prompt_tokens"

    def request(row: int) -> Request:
        tokens = (row % 2, 2 + row)
        seen = Request().but(**{history: tokens})
        if history in scope.keywords and "repetition_penalty" in scope.keywords:
            return seen.but(repetition_penalty=2.0)
        for name in ("frequency_penalty", "presence_penalty"):
            if {"output_tokens", name} <= scope.keywords:
                return seen.but(**{name: 1.0})
        return Request(logit_bias=tuple((token, 1.0) for token in tokens))

    return PenaltiesCase(logits, tuple(map(request, range(len(logits.rows)))))


def uneven(distinct: Logits, rows: int, scope: Scope) -> PenaltiesCase:
    """Nothing applies to the seventh row, which is when code skips its work."""
    kinds = [_every_step(kind, distinct.width) for kind in range(DISTINCT_ROWS - 1)]
    kinds = _as_the_target_takes([OFF, *kinds], scope)
    requests = tuple(kinds[(row + 1) % DISTINCT_ROWS] for row in range(rows))
    return PenaltiesCase(repeated(distinct, rows), requests, PENALTIES)


def _every_step(kind: int, width: int) -> Request:
    return Request(
        prompt_tokens=(kind,),
        output_tokens=(width - 1 - kind,) * (1 + kind % 3),
        repetition_penalty=1.125 + kind / 16,
        frequency_penalty=0.25 + kind / 4,
        presence_penalty=-0.125 - kind / 8,
        logit_bias=((kind + 1, 1.0 + kind),),
    )


def _as_the_target_takes(requests: list[Request], scope: Scope) -> list[Request]:
    """Without the keywords that it lacks. For Python numbers, with the last row's penalties."""
    lacking = [keyword for keyword in KEYWORDS if keyword not in scope.keywords]
    requests = [request.without(*lacking) for request in requests]
    if PARAMS.declared(scope) != "scalar":
        return requests
    shared = {name: getattr(requests[-1], name) for name in PENALTIES}
    return [request.but(**shared) for request in requests]


def aimed_cases(scope: Scope) -> Iterator[PenaltiesCase]:
    dtypes = DTYPE.supported(scope)
    for width, requests in _aimed_batches(scope.is_nightly):
        requests = _as_the_target_takes(requests, scope)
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
        bias = tuple((token, 1.0 + token // 100 % 5) for token in range(entries))
        yield 5000, [Request(logit_bias=bias)]
    yield 70_001, [together.but(prompt_tokens=(Run(0, 70_000, 1),))]
    yield 70_001, [together.but(output_tokens=(Run(0, 70_000, 1),))]

    # Tall batches. Seven kinds of row repeat, so that each is judged once. The last row is like
    # no other, so it shows another row's parameters whatever the size of a chunk.
    only_nightly = [(257, 131_073)] if nightly else []
    for rows, width in (1025, 9), (65, 32_769), *only_nightly:
        kinds = [_every_step(kind, width) for kind in range(8)]
        yield width, [*(kinds[row % 7] for row in range(rows - 1)), kinds[7]]
