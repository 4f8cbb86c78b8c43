"""bitmask-valid: whether a grammar's bitmask row allows any token at all."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from maskcheck.cases.bitmask import BitmaskValidCase, show_words
from maskcheck.contracts._forms import ARRAYS, device_for, recognition
from maskcheck.contracts.bitmask_valid.aimed import aimed_cases
from maskcheck.kit import (
    MEMORY,
    RUNS,
    Ask,
    BitsPicture,
    Cases,
    Contract,
    Domain,
    Fault,
    Judgement,
    Property,
    Recognised,
    Scope,
    Signature,
    Stage,
    Strays,
    Target,
    Tested,
    impact,
    stray_writes,
)
from maskcheck.oracle import bitmask as oracle
from maskcheck.strategies import bitmask_valid_cases


@dataclass(frozen=True)
class Answer:
    valid: bool | str
    """Or, if the target gave no truth value, what it gave."""
    input_changed: bool
    strays: Strays


def call(target: Target, case: BitmaskValidCase, scope: Scope, device: str) -> Answer:
    from maskcheck.contracts._forms.calling import as_given
    from maskcheck.kit.tensors import Guarded

    row = Guarded(case.words[None], "int32", device_for(scope, device))
    got = target(as_given(row.tensor[0], scope), case.vocab_size)
    changed, strays = row.changes()
    return Answer(_truth_value(got), bool(changed.any()), strays)


def _truth_value(got: Any) -> bool | str:
    """`torch.any` gives a tensor, and a kernel gives 0 or 1. Each serves wherever a bool does."""
    import torch

    from maskcheck.kit.tensors import describe

    is_array = isinstance(got, torch.Tensor | np.ndarray | np.generic)
    value = got.item() if is_array and math.prod(got.shape) == 1 else got
    return bool(value) if isinstance(value, int) and value in (0, 1) else describe(got)


def _recognise(ask: Ask, scope: Scope) -> Recognised:
    def trials(trying: Scope) -> Iterator[recognition.Trial]:
        for case in (BitmaskValidCase(40, (0, 4)), BitmaskValidCase(32, (1,))):
            answer = ask(case, trying)
            answered = answer is not None and isinstance(answer.valid, bool)
            yield recognition.Trial(case, answered, right=answered and answer.valid)

    return recognition.recognise(trials, scope, ["batch"], {})


def bits_around(words: Sequence[int], token: int, vocab_size: int) -> BitsPicture:
    """The word that holds `token`, and the one before it."""
    shown = range(32 * max(0, token // 32 - 1), 32 * (token // 32 + 1))
    bits = tuple(t < 32 * len(words) and oracle.allowed(words, t) for t in shown)
    return BitsPicture(shown.start, bits, tuple(t == token for t in shown), vocab_size)


def judge(
    case: BitmaskValidCase, answer: Answer, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    words, size = case.words.tolist(), case.vocab_size
    yield Tested("output", MEMORY.name, "input-unchanged")
    yield from stray_writes(answer.strays, "bitmask", len(words))
    if answer.input_changed:
        yield Fault("input-unchanged", "It changed the row.")
    token = oracle.first_allowed(words, size)
    if isinstance(answer.valid, str):
        yield Fault("output", f"It returned {answer.valid}, not a bool.")
        return
    yield Tested("dead-row" if token is None else "live-row")
    if token is not None and not answer.valid:
        bit = f"bit {token % 32} of word {token // 32}"
        sentence = f"It returned False, but token {token} ({bit}) is allowed."
        yield Fault("live-row", sentence, picture=bits_around(words, token, size))
    elif token is None and answer.valid:
        spare = oracle.first_allowed(words, 32 * len(words))
        why = "no bit is set" if spare is None else f"only bits from vocab_size ({size}) up are set"
        picture = bits_around(words, size - 1 if spare is None else spare, size)
        yield Fault("dead-row", f"It returned True, but {why}.", picture=picture)


def tags_of(case: BitmaskValidCase, answer: Answer) -> Iterator[str]:
    words, size = case.words, case.vocab_size
    dead = oracle.first_allowed(words.tolist(), size) is None
    tags = {
        "dead-row": dead,
        "tail-bits-only": dead and words.any(),
        "sign-bit-only": not dead and not (words & 0x7FFFFFFF).any(),
        "partial-last-word": size % 32,
        "real-vocabulary": size >= 32_000,
    }
    return (tag for tag, holds in tags.items() if holds)


def stages(scope: Scope) -> list[Stage[BitmaskValidCase]]:
    return [
        Stage(size, bitmask_valid_cases(size), share)
        for size, share in (("small", 0.7), ("medium", 0.15), ("wide", 0.15))
    ]


CONTRACT = Contract(
    name="bitmask-valid",
    summary="Whether a bitmask row allows any token.",
    signature=Signature(("row", "vocab_size")),
    properties=(
        RUNS,
        Property("output", "The answer is a bool."),
        MEMORY,
        Property("input-unchanged", "The row is left alone.", impact=impact.SIDE_EFFECT),
        Property(
            "live-row",
            "A row with a bit set below vocab_size is valid, bit 31 too.",
            impact=impact.DEAD_REQUEST,
        ),
        Property(
            "dead-row",
            "Any other row is not, whatever its bits from vocab_size up hold.",
            impact=impact.DEAD_REQUEST,
        ),
    ),
    cases=Cases(
        type=BitmaskValidCase,
        stages=stages,
        examples=800,
        show=lambda case: [f"row {show_words(case.words)}  vocab_size {case.vocab_size}"],
        aimed=aimed_cases,
        shipped=Path(__file__).with_name("cases"),
        simpler=BitmaskValidCase.simpler,
        digest=lambda case: case.digest,
    ),
    call=call,
    judge=judge,
    tags=tags_of,
    pictures=(BitsPicture,),
    domain=Domain({"arrays": ARRAYS}, recognise=_recognise),
    position=30,
)
