"""Builds the target's matcher for a schema, and records what its masks let through."""

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.contracts.schemas.call.driving import Driver
from maskcheck.contracts.schemas.call.refusals import refused_places, without
from maskcheck.contracts.schemas.call.vocabulary import DEFAULT, index_of
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.kit import Scope, Target, explain, is_refusal, raise_if_unavailable
from maskcheck.oracle.json_schema import Place
from maskcheck.oracle.json_text import spaced

_SHARE_OF_THE_TIMEOUT = 0.5
"""A case is cut short after this, since a slow target that still answers has not hung."""
_BYTES_COMPILED_AGAIN = 100_000
"""A rejected token or a dead end spends a matcher. Each is a fault already, so a large schema is
not compiled again for every text that meets it."""


class _NoMoreMatchers(Exception):
    pass


def call(target: Target, case: SchemaCase, scope: Scope, device: str) -> Outcome:
    words = case.vocabulary or DEFAULT
    deadline = time.monotonic() + _SHARE_OF_THE_TIMEOUT * scope.call_seconds
    schema, refusal = case.schema, ""
    refused: tuple[Place, ...] = ()
    matcher = _try_to_build(target, schema, words)
    if isinstance(matcher, Exception):
        refusal = explain(matcher)
        if case.given:
            refused = refused_places(schema, functools.partial(_compiles, target))
        # The rest of a user's schema is still worth a verdict.
        schema = without(schema, refused)
        if not refused or isinstance(matcher := _try_to_build(target, schema, words), Exception):
            return Outcome(case.schema, refusal=refusal)
    driver = Driver(matcher, _rebuilder(target, schema, words), index_of(words))
    attempts: dict[Attempt, None] = {}
    is_late = False
    with contextlib.suppress(_NoMoreMatchers):
        for attempt in _attempts(driver, case):
            attempts[attempt] = None
            if is_late := time.monotonic() > deadline:
                break
    return Outcome(schema, tuple(attempts), refusal, refused, is_late)


def _attempts(driver: Driver, case: SchemaCase) -> Iterator[Attempt]:
    yield from _offers(driver, case.texts)
    for seed in case.walks:
        yield from driver.walk(seed)
    if case.detours:
        yield from driver.detours()


def _rebuilder(target: Target, schema: str, words: Vocabulary) -> Callable[[], Any]:
    builds = itertools.count(1)

    def rebuild() -> Any:
        if next(builds) * len(schema) > _BYTES_COMPILED_AGAIN:
            raise _NoMoreMatchers
        return _build(target, schema, words)

    return rebuild


def _build(target: Target, schema: str, words: Vocabulary) -> Any:
    return target(schema, list(words.tokens), list(words.stop_tokens), words.size)


def _try_to_build(target: Target, schema: str, words: Vocabulary) -> Any:
    """The matcher, or the exception by which the target refused. A crash is raised."""
    try:
        return _build(target, schema, words)
    except Exception as error:
        raise_if_unavailable(error, "cpu")
        if not is_refusal(error):
            raise
        return error


def _compiles(target: Target, schema: str) -> bool:
    # A crash here is no finding, since this is not the user's schema.
    with contextlib.suppress(Exception):
        _build(target, schema, DEFAULT)
        return True
    return False


def _offers(driver: Driver, texts: tuple[bytes, ...]) -> Iterator[Attempt]:
    """A target may insist on a space after each comma and colon. It then gets one."""
    takes_compact = False
    for text in sorted(texts):  # Neighbours then share the longest prefixes.
        attempts = list(driver.offer(text))
        if attempts and not takes_compact and (roomy := spaced(text)) != text:
            last = attempts[-1]
            takes_compact = last.end == "finished" and last.text == text
            if last.end == "blocked" and text[: last.reached].endswith((b",", b":")):
                attempts = [*attempts[:-1], *driver.offer(roomy)]
        yield from attempts
