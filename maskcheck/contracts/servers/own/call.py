"""Offers a recital's texts to a server, each in the spelling that the server takes."""

import contextlib
import functools
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.constraints.verdict.usual import is_plainly_spelled
from maskcheck.contracts.servers.own.case import Recital
from maskcheck.contracts.servers.own.reciter import Fields, Offered, Reciter
from maskcheck.contracts.servers.reply import Answer, Failure, Refusal, quoted
from maskcheck.oracle import json_schema, json_text
from maskcheck.probe import echo

_AT_ONCE = 4
_LONG_RUN = re.compile(rb"a{16,}")


@dataclass(frozen=True)
class Recited:
    offered: tuple[Offered, ...] = ()
    """The texts that finished, that the constraint blocked, or that made the server fail."""
    field: str | None = None
    """The one that carried the constraint. None if the server acts on none."""
    refusal: str = ""


def recite(reciter: Reciter, recital: Recital) -> Recited:
    notation = recital.notation
    field = "response_format" if notation == "schema" else reciter.field_of(notation)
    fields = reciter.fields_for(notation, recital.source)
    # An empty text is short enough for any server, so a refusal of it is one of the constraint.
    first = reciter.offer(b"", notation, fields)
    if isinstance(first.reply, Refusal):
        return Recited((), field, f"HTTP {first.reply.status}: {quoted(first.reply.message)}")
    if isinstance(first.reply, Failure):
        return Recited((first,), field)

    texts = recital.texts
    if notation == "schema":
        texts = tuple(_as_it_takes(reciter, recital.source, text) for text in texts)
    texts = tuple(filter(echo.can_recite, dict.fromkeys(texts)))
    # Shrinking offers the same texts again and again. A lone text is always sent, so that a
    # finding is confirmed on the server itself.
    told = reciter.told.setdefault((notation, recital.source), {}) if len(texts) > 1 else {}
    new = [text for text in texts if text not in told]
    offer = functools.partial(_offer, reciter, recital, fields)
    # Requests at one time may share one context, which a long text fills.
    short = [text for text in new if len(text) < echo.PADDED_LENGTHS[1]]
    pool = ThreadPoolExecutor(_AT_ONCE)
    try:
        told.update(zip(short, pool.map(offer, short), strict=True))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a server.
    told.update((text, offer(text)) for text in new if text not in told)
    return Recited(tuple(filter(None, map(told.get, texts))), field)


def _offer(reciter: Reciter, recital: Recital, fields: Fields, text: bytes) -> Offered | None:
    """None for a text that says nothing about the constraint."""
    offered = reciter.offer(text, recital.notation, fields)
    if isinstance(offered.reply, Answer) and offered.finish_reason is None:
        # ollama gives up at a long run of one token.
        varied = _LONG_RUN.sub(lambda run: (b"ab" * len(run[0]))[: len(run[0])], text)
        offered = reciter.offer(varied, recital.notation, fields)
    if offered.is_finished:
        return offered
    if offered.is_blocked and not _needs_a_control(recital, offered.text):
        return offered
    # The server may change or refuse this text whatever the constraint, as by trimming it.
    is_recited = reciter.offer(offered.text, recital.notation, {}).is_finished
    is_telling = offered.is_blocked or isinstance(offered.reply, Failure)
    return offered if is_recited and is_telling else None


def _needs_a_control(recital: Recital, text: bytes) -> bool:
    """A blocked text is held against the server if it is valid. A long one may have been cut."""
    if len(text) >= echo.PADDED_LENGTHS[1] or text != text.strip():
        return True
    if recital.notation != "schema":
        return recital.grammar.owed.contains(text)
    try:
        return not validator_for(recital.source).breaches(json_text.parse(text))
    except (ValueError, json_text.Undecided):
        return False


def _as_it_takes(reciter: Reciter, schema: str, text: bytes) -> bytes:
    with contextlib.suppress(ValueError, json_text.Undecided):
        value = json_text.parse(text)
        if reciter.wants_required_first and is_plainly_spelled(text, value):
            root = validator_for(schema).root
            text = json_text.spell(_required_first(schema, [root], value))
    return json_text.spaced(text) if reciter.wants_spaces else text


def _required_first(schema: str, parts: Sequence[json_schema.Schema], value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value
    validator = validator_for(schema)
    readings = json_schema.readings(validator.root, parts)
    reading = min(readings, key=lambda one: len(validator.broken_in(value, one)), default=[])
    if isinstance(value, list):
        items = ((json_schema.for_item(reading, index), item) for index, item in enumerate(value))
        return [_required_first(schema, its, item) for its, item in items]
    declared = json_schema.declared_names(reading)
    required = {name for names in json_schema.every(reading, "required") for name in names}
    names = sorted(value, key=lambda name: not (name in required and name in declared))
    return {
        name: _required_first(schema, validator.for_property(reading, name), value[name])
        for name in names
    }
