"""Builds the target's matcher for a schema, and records what its masks let through."""

import contextlib
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.constraints.verdict.outcome import Attempt, Outcome
from maskcheck.contracts.schemas.call.driving import Driver
from maskcheck.contracts.schemas.call.vocabulary import DEFAULT, index_of
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.kit import Scope, Target, explain, is_refusal, raise_if_unavailable
from maskcheck.oracle import json_schema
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
    refused: tuple[str, ...] = ()
    matcher = _try_to_build(target, schema, words)
    if isinstance(matcher, Exception):
        refusal = explain(matcher)
        refused = _keywords_refused(target, schema) if case.given else ()
        # The rest of a user's schema is still worth a verdict.
        schema = _without(schema, refused)
        if not refused or isinstance(matcher := _try_to_build(target, schema, words), Exception):
            return Outcome(case.schema, refusal=refusal)
    driver = Driver(matcher, _rebuilder(target, schema, words), index_of(words))
    attempts: dict[Attempt, None] = {}
    is_late = False
    with contextlib.suppress(_NoMoreMatchers):
        for attempt in itertools.chain(_offers(driver, case.texts), *map(driver.walk, case.walks)):
            attempts[attempt] = None
            if is_late := time.monotonic() > deadline:
                break
    return Outcome(schema, tuple(attempts), refusal, refused, is_late)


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


def _without(schema: str, keywords: tuple[str, ...]) -> str:
    return write_schema(json_schema.without(parse_schema(schema), keywords)) if keywords else schema


def _keywords_refused(target: Target, schema: str) -> tuple[str, ...]:
    """Takes keywords out until the target accepts, and then puts back each that it can."""

    def is_taken(gone: tuple[str, ...]) -> bool:
        # A crash here is no finding, since this is not the user's schema.
        with contextlib.suppress(Exception):
            _build(target, _without(schema, gone), DEFAULT)
            return True
        return False

    # An outer keyword takes all that is inside it along, so those go last.
    outer = (
        json_schema.RECURSION,
        "anyOf",
        "items",
        "additionalProperties",
        "$ref",
        "properties",
        "type",
    )
    used = json_schema.uses(parse_schema(schema), (*json_schema.KEYWORDS, json_schema.RECURSION))
    order = (*(word for word in used if word not in outer), *(w for w in outer if w in used))
    gone = next((order[:n] for n in range(1, len(order) + 1) if is_taken(order[:n])), ())
    for keyword in gone[:-1]:
        fewer = tuple(other for other in gone if other != keyword)
        if is_taken(fewer):
            gone = fewer
    return gone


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
