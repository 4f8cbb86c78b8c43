"""Fixed schedules: each keyword through each change of a batch, and the sizes that matter."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from maskcheck.contracts.samplers.axes import usable
from maskcheck.contracts.samplers.case import (
    KEYWORDS,
    Admit,
    BatchSamplerCase,
    Operation,
    Release,
    Request,
    Step,
)
from maskcheck.contracts.samplers.edges import edges
from maskcheck.contracts.samplers.long_lists import long_lists
from maskcheck.contracts.samplers.strategy import VOCAB_SIZE, draw_request, some_of
from maskcheck.kit import Scope

_EOS = VOCAB_SIZE - 1
_FLAT = ((0.0, -0.03125, -0.0625, -0.09375, -0.125, -0.15625, -0.1875, -20.0),)
"""Seven tokens are about as likely, so a few draws show a filter or a seed that should not be."""
_FALLING = (1.5, 1.25, 0.875, 0.625, 0.25, -0.5, -1.0, -20.0)
_ENDING = (*_FALLING[:-1], 3.0)


def aimed_cases(scope: Scope) -> Iterator[BatchSamplerCase]:
    lacking = set(KEYWORDS).difference(usable(scope))
    for keyword, (user, plain) in _pairs().items():
        if keyword not in lacking:
            yield from (case.without(*lacking) for case in _changes(user, plain))
    for case in (*_by_chance(), *_at_size(scope.is_nightly)):
        yield case.without(*lacking)
    if "seed" not in lacking:
        yield _with_seeds()
    yield from (case for case in (*edges(), *long_lists()) if case.used.isdisjoint(lacking))


def _case(slots: int, requests: Sequence[Request], *operations: Operation) -> BatchSamplerCase:
    columns = tuple(range(VOCAB_SIZE))
    return BatchSamplerCase(VOCAB_SIZE, slots, _EOS, columns, tuple(requests), operations)


def _pairs() -> dict[str, tuple[Request, Request]]:
    """For each keyword: a request whose tokens it changes, and one whose tokens it would change."""
    greedy = Request((_FALLING,), temperature=0.0)
    drawing = Request(_FLAT, seed=1)
    ending = greedy.but(rows=(_FALLING, _ENDING))

    def pair(plain: Request, **fields: Any) -> tuple[Request, Request]:
        return plain.but(**fields), plain

    return {
        "temperature": (greedy, drawing),
        "top_k": pair(drawing, top_k=2),
        "top_p": pair(drawing, top_p=0.25),
        "min_p": pair(drawing, min_p=0.953125),
        "seed": (drawing.but(seed=0), drawing),
        # The prompts differ too, since a prompt is state that must follow its request.
        "repetition_penalty": pair(greedy, repetition_penalty=2.0, prompt_tokens=(0, 1)),
        "frequency_penalty": pair(greedy, frequency_penalty=0.4375),
        "presence_penalty": pair(greedy, presence_penalty=2.0),
        "logit_bias": pair(greedy, logit_bias=((4, 3.0),)),
        "allowed_token_ids": pair(greedy, allowed_token_ids=(3, 5)),
        "bad_words": pair(greedy, bad_words=((0, 0), (0, 1, 0))),
        "min_tokens": (ending.but(rows=(_ENDING,), min_tokens=3), ending),
        "logprobs": (greedy.but(logprobs=3), greedy.but(rows=(_ENDING[::-1],), logprobs=1)),
        "logprob_token_ids": (greedy.but(logprob_token_ids=(4,)), greedy.but(logprobs=2)),
        "grammar": pair(greedy, grammar='root ::= ("b" "c" "d")+'),
    }


def _changes(user: Request, plain: Request) -> Iterator[BatchSamplerCase]:
    """Each change has a short schedule of its own, so that one fault does not hide another."""
    both = (Admit(0), Admit(1), Step((0, 1)))
    # The two swap rows.
    yield _case(2, (user, plain), *both, Step((1, 0), 2), Step((0, 1)))
    # A newcomer takes the slot that was freed.
    yield _case(2, (user, user, plain), *both, Release(0), Admit(2), Step((2, 1), 2))
    # The last row moves into a gap, and a newcomer later takes the row that it left.
    moved = (Release(0), Step((1,)), Admit(2), Step((1, 2), 2))
    yield _case(2, (plain, user, plain), *both, *moved)
    # One sits a step out, is preempted, and resumes in another slot.
    resumed = (Release(0), Admit(2), Admit(0), Step((2, 1, 0), 2))
    yield _case(3, (user, plain, plain), *both, Step((1,)), Step((0, 1)), *resumed)


def _by_chance() -> Iterator[BatchSamplerCase]:
    """Unseeded requests, with draws enough for the tests of frequency and of independence."""
    free, steps = Request(_FLAT), 20
    twins = (Admit(0), Admit(1))
    yield _case(2, (free, free), *twins, Step((0, 1), steps))
    # A seeded neighbour often puts the whole batch on another path.
    yield _case(3, (free, free, free.but(seed=1)), *twins, Admit(2), Step((0, 1, 2), steps))
    # One follows another in a slot, and may inherit its generator's seed, or its filters.
    narrow = free.but(temperature=0.125, top_k=1, top_p=0.125, min_p=1.0, seed=2)
    for first in (free, narrow):
        in_turn = (Admit(0), Step((0,), steps), Release(0), Admit(1), Step((1,), steps))
        yield _case(1, (first, free), *in_turn)
    # One resumes, and may start its coins over.
    stay = (Admit(0), Step((0,), steps), Release(0))
    yield _case(1, (free,), *stay, *stay)
    # Neighbours' temperatures and filters.
    steep = Request(((2.0, 0.0, -0.125, -0.25, -0.375, -0.5, -0.625, -20.0),), temperature=2.0)
    requests = (steep.but(temperature=0.25), steep, narrow.without("seed"), free)
    yield _case(4, requests, *map(Admit, range(4)), Step((0, 1, 2, 3), 40))


def _with_seeds() -> BatchSamplerCase:
    """A seed's coins must change from step to step, and differ from those of the next seed."""
    # The second and third are the same in 16 bits, and the last two are the same in float32.
    seeds = (1, 2, 2 + 2**16, 2**30 + 1, 2**30 + 2)
    requests, ids = [Request(_FLAT, seed=seed) for seed in seeds], range(len(seeds))
    return _case(len(ids), requests, *map(Admit, ids), Step(tuple(ids), 20))


def _at_size(nightly: bool) -> Iterator[BatchSamplerCase]:
    choose = random.Random(0).choice

    def assorted(count: int) -> list[Request]:
        keywords = (some_of(choose, some_of(choose, KEYWORDS)) for _ in range(count))
        return [draw_request(choose, own, _EOS, may_end=False) for own in keywords]

    # The batch shrinks past each size at which engines change path, or pad to a captured graph.
    # Its rows are not in the order of its slots.
    sizes = (*([1025, 513] if nightly else []), 257, 129, 65, 64, 33, 17, 9, 8, 7, 1)
    kinds, ids = assorted(37), range(sizes[0])
    steps = [Step(tuple(reversed(ids[-size:]))) for size in sizes]
    crowd = [kinds[one % len(kinds)] for one in ids]
    # The last row of each step is the one past a limit, so any other request's state shows in it.
    for place, size in enumerate(sizes):
        own = 1 + place % 5
        crowd[-size] = Request(
            (_FALLING,),
            temperature=0.0,
            frequency_penalty=0.125,
            logit_bias=((own, 3.0),),
            allowed_token_ids=(0, own),
        )
    yield _case(len(ids), crowd, *map(Admit, ids), *steps)

    yield _lasting(2100 if nightly else 260)

    # One slot changes hands more often than a pool or an 8-bit counter has room for.
    count = 1100 if nightly else 260
    turns = [op for one in range(count) for op in (Admit(one), Step((one,)), Release(one))]
    yield _case(1, [kinds[one % len(kinds)] for one in range(count)], *turns)

    # A long prompt, whose first token counts, and a request that resumes with a long output.
    greedy = Request((_FALLING,), temperature=0.0, repetition_penalty=2.0)
    history = (0, *[6] * 2100, 1)
    requests = (greedy.but(prompt_tokens=history), greedy.but(output_tokens=history), greedy)
    yield _case(3, requests, *map(Admit, range(3)), Step((0, 1, 2)), Step((2, 1, 0)))

    yield _in_a_real_vocabulary()


def _lasting(length: int) -> BatchSamplerCase:
    """Two requests outlast 8-bit counters and short windows, and change rows on the way."""
    never = (-90.0,) * 6
    # Token 0 leads until it has been counted `length` times.
    counting = Request(
        ((0.0, -(length - 0.5) / 64, *never),), (2,), temperature=0.0, frequency_penalty=1 / 64
    )
    # Token 0 is given before the run, and leads again as soon as that is forgotten.
    remembering = Request(
        ((7.0, 8.0, *never),),
        (2,),
        (0, 1),
        temperature=0.0,
        presence_penalty=2.0,
        repetition_penalty=2.0,
    )
    steps = (Step((0, 1), length // 2), Step((1, 0), length // 2 + 4))
    return _case(2, (counting, remembering), Admit(0), Admit(1), *steps)


def _in_a_real_vocabulary() -> BatchSamplerCase:
    """Ids past 15, 16 and 17 bits, and at the sign bit of a word."""
    size = 151_936
    columns = (size - 2, 131_072, 65_536, 32_768, 8192, 31, 0, size - 1)
    greedy = Request((_FALLING,), (columns[1],), temperature=0.0)
    requests = (
        greedy.but(presence_penalty=2.0, repetition_penalty=2.0, logprobs=2),
        greedy.but(allowed_token_ids=columns[1:3], logit_bias=((columns[2], 1.0),)),
        greedy.but(rows=(_ENDING,), min_tokens=2, bad_words=((columns[0], columns[0]),)),
    )
    operations: tuple[Operation, ...] = (*map(Admit, range(3)), Step((0, 1, 2)), Step((2, 0, 1)))
    return BatchSamplerCase(size, 3, size - 1, columns, requests, operations)
