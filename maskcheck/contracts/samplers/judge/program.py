"""Writes the calls of a session as a Python program, which needs only torch and `target`."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

from maskcheck.contracts.samplers.call.outcome import Admitted, Released, Session, Stepped
from maskcheck.contracts.samplers.case import MAX_COLUMNS, BatchSamplerCase

_SHORT = 8
"""A list of up to this many items is written out."""


def program(*sessions: Session) -> tuple[str, ...]:
    """The sessions share a vocabulary."""
    case = sessions[0].case
    lines = ["import random, numpy, torch" if any(map(_draws, sessions)) else "import torch"]
    if "tokens" in sessions[0].extras:
        letter = f'b"" if t == {case.eos_token} else bytes([97 + t % 26])'
        lines.append(f"tokens = [{letter} for t in range({case.vocab_size})]")
    if case.vocab_size > MAX_COLUMNS:
        lines += [
            "def spread(rows):",
            f"    logits = rows.new_full((len(rows), {case.vocab_size}), -torch.inf)",
            f"    logits[:, {list(case.columns)}] = rows",
            "    return logits",
        ]
    elif case.vocab_size > len(case.columns):
        lines.append("inf = torch.inf")
    return (*lines, *(line for session in sessions for line in _session(session)))


def _draws(session: Session) -> bool:
    return any(request.temperature for request in session.case.requests)


def _session(session: Session) -> Iterator[str]:
    case, seed = session.case, session.seed
    if _draws(session):
        others = f"random.seed({seed}); numpy.random.seed(random.getrandbits(32))"
        yield f"torch.manual_seed({seed}); {others}"
    extras = {"tokens": ", tokens=tokens", "device": f", device={session.device!r}"}
    keywords = "".join(extras[name] for name in session.extras)
    yield f"sampler = target({case.vocab_size}, {case.slots}, {case.eos_token}{keywords})"

    # Neighbouring calls that differ only in the request, or not at all, become a loop.
    for text, group in itertools.groupby(session.calls, lambda call: _call(session, call)):
        calls = list(group)
        ids = [call.request for call in calls if not isinstance(call, Stepped)]
        if len(ids) > 2:
            yield f"for request in {_listed(ids)}:"
            yield f"    {text}"
        elif ids:
            yield from (text.replace("(request", f"({request}", 1) for request in ids)
        elif len(calls) > 1:
            yield f"for _ in range({len(calls)}):"
            yield f"    {text}"
        else:
            yield text


def _row(case: BatchSamplerCase, request: int, length: int) -> list[float]:
    """A wide row has only its finite logits, which `spread` puts in place."""
    logits = dict(zip(case.columns, case.requests[request].row_after(length), strict=True))
    if case.vocab_size > MAX_COLUMNS:
        return list(logits.values())
    return [logits.get(token, -math.inf) for token in range(case.vocab_size)]


def _call(session: Session, call: Admitted | Stepped | Released) -> str:
    case = session.case
    if isinstance(call, Released):
        return "sampler.release(request)"
    if isinstance(call, Admitted):
        asked = case.requests[call.request]
        keywords = "".join(f", {name}={value!r}" for name, value in asked.keywords().items())
        histories = f"{_listed(asked.prompt_tokens)}, {_listed(call.output)}"
        return f"sampler.admit(request, {histories}{keywords})"
    rows = [_row(case, *part) for part in zip(call.requests, call.lengths, strict=True)]
    placed = "" if session.device == "cpu" else f", device={session.device!r}"
    logits = f"torch.tensor({_in_runs(rows)}{placed})"
    if case.vocab_size > MAX_COLUMNS:
        logits = f"spread({logits})"
    return f"print(sampler.step({_listed(call.requests)}, {logits}))"


def _listed(numbers: Sequence[int]) -> str:
    if len(numbers) <= _SHORT:
        return str(list(numbers))
    if list(numbers) == list(range(numbers[0], numbers[-1] + 1)):
        return f"list(range({numbers[0]}, {numbers[-1] + 1}))"
    return _in_runs(numbers)


def _in_runs(items: Sequence[Any]) -> str:
    """The list, as a sum of repeats if that is shorter."""
    runs = [(item, len(list(same))) for item, same in itertools.groupby(items)]
    summed = " + ".join(f"[{item}] * {count}" if count > 1 else f"[{item}]" for item, count in runs)
    return min(str(list(items)), summed, key=len)
