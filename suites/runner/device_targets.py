"""Targets that do what only a GPU machine shows. test_devices.py runs them on the stand-in."""

import json
import os

import torch

from maskcheck import CannotCheck
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.standin import cards


def valid(row, vocab_size):
    words = row.tolist()
    return any(words[token // 32] >> token % 32 & 1 for token in range(vocab_size))


def asserts_past_40_tokens(row, vocab_size):
    answer = valid(row, vocab_size)
    if vocab_size > 40:
        cards.device_assert()
    return answer


def allocates_on_the_current_card(row, vocab_size):
    return valid(row + torch.zeros(1, dtype=row.dtype, device="cuda"), vocab_size)


def _outcome(target, device="cuda"):
    options = Options(device=device, examples=30, shipped=False)
    try:
        result = run_check("bitmask-valid", target, options)
    except CannotCheck as error:
        return type(error).__name__
    sizes = [finding.case["case"]["vocab_size"] for finding in result.findings]
    return {"status": result.status, "sizes": sizes, "problems": len(result.problems)}


def in_one_process(breaker):
    """Prints the outcomes of several checks that all start in this process."""
    closure = lambda row, vocab_size: asserts_past_40_tokens(row, vocab_size)  # noqa: E731
    outcomes = {
        "second card": _outcome(allocates_on_the_current_card, "cuda:1"),
        "current card": torch.cuda.current_device(),
        "breaks": _outcome(closure if breaker == "closure" else asserts_past_40_tokens),
        "later closure": _outcome(lambda row, vocab_size: valid(row, vocab_size)),
        "later on the cpu": _outcome(lambda row, vocab_size: valid(row, vocab_size), "cpu"),
    }
    if breaker == "function":
        outcomes["later function"] = _outcome(valid)
    os.write(1, json.dumps(outcomes).encode())
