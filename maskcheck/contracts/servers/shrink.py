"""Simpler cases: one right answer first, and then fewer requests, fields, rounds and tokens."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from maskcheck.contracts.servers.case import SEED_STEP, Request, ServerCase
from maskcheck.probe import design


def simpler(case: ServerCase) -> Iterator[ServerCase]:
    if case.recital and len(texts := case.recital.texts) > 1:
        # The shorter half comes first, so that the text that is left is a short one.
        ordered, half = sorted(texts, key=lambda text: (not text, len(text))), len(texts) // 2
        for fewer in (ordered[:half], ordered[half:]):
            yield replace(case, recital=replace(case.recital, texts=tuple(fewer)))
    requests = case.requests
    if len(requests) > 1:
        for index in range(len(requests)):
            yield replace(case, requests=requests[:index] + requests[index + 1 :])
    if case.rounds > 1 and all(request.repeats_itself for request in requests):
        yield from (_one_round(case, number) for number in range(min(case.rounds, 8)))
        if case.rounds >= 4:
            yield replace(case, rounds=case.rounds // 4 * 2)
    for index, request in enumerate(requests):
        for fields in _simpler_fields(request):
            with contextlib.suppress(ValueError):  # Not every letter goes with every field.
                plainer = Request(**fields)
                yield replace(case, requests=(*requests[:index], plainer, *requests[index + 1 :]))


def _one_round(case: ServerCase, number: int) -> ServerCase:
    requests = (
        one if one.seed is None else replace(one, seed=one.seed + SEED_STEP * number)
        for one in case.requests
    )
    return replace(case, requests=tuple(requests), rounds=1)


def _simpler_fields(request: Request) -> Iterator[dict[str, Any]]:
    given = request.given
    # A case that fails by chance would shrink until its replay passes by chance.
    if request.temperature and request.tokens:
        yield {name: value for name, value in given.items() if name != "seed"} | {"temperature": 0}
    if not request.repeats_itself:
        yield from (given | {"seed": seed} for seed in (1, 2, 3))
    for name in given:
        if name not in ("letter", "max_tokens"):
            with contextlib.suppress(ValueError):
                plainer = request.without(name)
                if plainer.repeats_itself or not request.repeats_itself:
                    yield plainer.given
    if request.letter != design.PLAIN and request.tokens:
        yield given | {"letter": design.PLAIN}
    for name in ("stop", "logit_bias", "history"):
        items = getattr(request, name)
        if len(items) > 1:
            yield from (given | {name: items[:i] + items[i + 1 :]} for i in range(len(items)))
    if request.repeats_itself and not request.format:
        tokens = request.max_tokens
        shorter = {1, 4, tokens // 2, tokens * 3 // 4, tokens - 1 if tokens <= 40 else 1}
        yield from (given | {"max_tokens": n} for n in sorted(shorter) if 0 < n < tokens)
    for name, least in {"n": 2, "logprobs": 1}.items():
        if given.get(name, least) > least:
            yield given | {name: least}
