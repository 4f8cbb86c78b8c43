"""A target may decline some input. A crash on that input is still a finding."""

import json
import struct

import numpy as np
import pytest

from maskcheck import registry
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.guided import BROKEN_GRAMMAR, Admit, Schedule
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.kit import Scope, is_refusal

WORDS = Vocabulary((b"a", b""), (1,), 2)
SCOPE = Scope({}, frozenset(), frozenset())
CRASHES = [NameError, TypeError, AttributeError, KeyError, IndexError, AssertionError]
CRASHES += [RecursionError, UnicodeError, ZeroDivisionError, OSError, MemoryError]


class Unsupported(Exception):
    pass


def test_only_the_listed_errors_are_refusals():
    refusals = [ValueError(), RuntimeError(), NotImplementedError(), Exception(), Unsupported()]
    assert all(map(is_refusal, [*refusals, json.JSONDecodeError("", "", 0)]))
    assert [kind for kind in CRASHES if is_refusal(kind())] == []


def unpacks():
    _, _ = "abc"


def adds():
    return np.zeros(2) + np.zeros(3)


def declines():
    raise ValueError("not supported")


def has_compiled_code_decline():
    return struct.calcsize("?!")


@pytest.mark.parametrize(
    ("target", "refuses"),
    [(unpacks, False), (adds, False), (declines, True), (has_compiled_code_decline, True)],
)
def test_an_error_that_nobody_raised_on_purpose_is_no_refusal(target, refuses):
    with pytest.raises((ValueError, struct.error)) as caught:
        target()
    assert is_refusal(caught.value) == refuses


def compiling_raises(error):
    def target(*arguments):
        raise error

    case = MatcherCase(grammar='root ::= root "a" | "a"', vocabulary=WORDS, steps=())
    return registry.contract("grammar-matcher").call(target, case, SCOPE, "cpu").looks


def admitting_raises(error):
    class Decoder:
        def __init__(self, *arguments):
            pass

        def admit(self, slot, grammar):
            raise error

    case = Schedule(vocabulary=WORDS, events=(Admit(0, BROKEN_GRAMMAR),))
    return registry.contract("guided-decoder").call(Decoder, case, SCOPE, "cpu")


@pytest.mark.parametrize("call", [compiling_raises, admitting_raises])
def test_a_crash_on_a_grammar_that_may_be_refused_is_no_refusal(call):
    assert not call(ValueError("not supported"))
    with pytest.raises(KeyError):
        call(KeyError("root"))


def test_a_pass_counts_the_refused_grammars():
    conclude = registry.contract("grammar-matcher").cases.conclude
    assert conclude({"refused": 3, "compiled": 7}).lines == ("refused: 3 of 10 grammars",)
