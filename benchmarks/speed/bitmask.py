"""Bitmask apply against xgrammar, and row validity against a loop."""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np
import torch

from benchmarks.speed import logits as inputs
from benchmarks.speed.timing import FLOOR, Contestant, Race, available, dtype_name, race
from maskcheck.fast import apply_token_bitmask_inplace, row_has_valid_token, rows_have_valid_token
from maskcheck.oracle import bitmask as oracle

APPLY, VALID, ONE_VALID = "bitmask apply", "row validity", "validity of one row"
_ALLOWED = {"half allowed": 0.5, "1% allowed": 0.01, "all allowed": 1.0}


def _words(rows: int, vocab: int, allowed: float) -> torch.Tensor:
    bits = np.random.default_rng(0).random((rows, vocab), np.float32) < allowed
    return torch.from_numpy(np.packbits(bits, axis=1, bitorder="little").view(np.int32))


def _ours(device: str) -> dict[str, str | None]:
    """The default back end, and the other one that runs on this device."""
    words = torch.zeros(2, 1, dtype=torch.int32, device=device)
    # These load the kernels, or compile them.
    apply_token_bitmask_inplace(words.float(), words)
    rows_have_valid_token(words, 1)
    row_has_valid_token(words[0], 1)
    other = "torch" if device == "cpu" else "triton"
    return {"fast": None, f"fast-{other}": other}


def _in_place(apply: Callable[..., None], words: torch.Tensor, backend: str | None) -> Contestant:
    return Contestant(lambda x: apply(x, words, backend=backend), in_place=True)


def _xgrammar(words: torch.Tensor, backend: str) -> Contestant:
    import xgrammar

    # Some back ends compile on first use, and that can fail.
    xgrammar.apply_token_bitmask_inplace(
        words.new_zeros(len(words), 32).float(), words, backend=backend
    )
    return _in_place(xgrammar.apply_token_bitmask_inplace, words, backend)


def _appliers(words: torch.Tensor, not_run: dict[str, str]) -> dict[str, Contestant]:
    field = {
        name: _in_place(apply_token_bitmask_inplace, words, backend)
        for name, backend in _ours(words.device.type).items()
    }
    backends = ("triton", "torch_native") if words.is_cuda else ("cpu", "torch_native")
    makers = {f"xgrammar-{name}": functools.partial(_xgrammar, words, name) for name in backends}
    for name in ("torch_compile", "cuda"):
        not_run[f"xgrammar-{name}"] = "compiling it would take much of the time allowed"
    floor = Contestant(lambda x: x.neg_(), in_place=True)
    return field | available(makers, not_run) | {FLOOR: floor}


def _last_row_is(expected: torch.Tensor, answer: torch.Tensor) -> bool:
    return torch.equal(answer[-1].cpu(), expected)


def apply_races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    for vocab in inputs.VOCABS:
        logits = inputs.synthetic("gaussian", max(inputs.ROWS), vocab)
        for (data, allowed), rows in itertools.product(_ALLOWED.items(), inputs.ROWS):
            words = _words(rows, vocab, allowed)
            forbidden = torch.tensor(oracle.forbidden(words[-1].tolist(), vocab, None, "kept"))
            field = _appliers(words.to(device), not_run)
            for dtype in inputs.DTYPES:
                x = logits[:rows].to(device, dtype)
                expected = x[-1].cpu().masked_fill(forbidden, -torch.inf)
                right = functools.partial(_last_row_is, expected)
                # The shapes that carry a target get a longer race.
                targeted = rows <= 32 and (vocab, dtype) == (151_936, torch.float32)
                result = race(field, x, right, seconds=0.1, rounds=15 if targeted else None)
                yield Race(APPLY, data, dtype_name(x), rows, vocab, *result)


def _answers_are(expected: list[bool], answer: list[bool]) -> bool:
    return answer == expected


def validity_races(device: str, not_run: dict[str, str]) -> Iterator[Race]:
    """Each contestant ends with its answers on the host, where a decoder needs them."""
    for vocab, rows in itertools.product(inputs.VOCABS, inputs.ROWS):
        words = _words(rows, vocab, 1 / vocab)
        expected = [oracle.first_allowed(row, vocab) is not None for row in words.tolist()]
        field = {
            name: Contestant(
                lambda x, v=vocab, b=backend: rows_have_valid_token(x, v, backend=b).tolist()
            )
            for name, backend in _ours(device).items()
        }
        field["any per row"] = Contestant(lambda x: [bool(torch.any(row)) for row in x])
        field[FLOOR] = Contestant(lambda x: x.amax(1))
        result = race(
            field, words.to(device), functools.partial(_answers_are, expected), seconds=0.2
        )
        yield Race(VALID, "about one token allowed", "int32", rows, vocab, *result)
        if rows == 1:
            yield _one_row_race(words[0].to(device), vocab, expected[0])


def _one_row_race(row: torch.Tensor, vocab: int, expected: bool) -> Race:
    field = {
        name: Contestant(functools.partial(row_has_valid_token, vocab_size=vocab, backend=backend))
        for name, backend in _ours(row.device.type).items()
    }
    field["torch.any"] = Contestant(lambda x: bool(torch.any(x)))
    result = race(field, row, lambda answer: answer == expected, seconds=0.2)
    return Race(ONE_VALID, "about one token allowed", "int32", 1, vocab, *result)
