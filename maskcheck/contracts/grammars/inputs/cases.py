"""Cases from the user's grammars, or from drawn ones on the user's vocabulary."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from hypothesis import strategies as st

from maskcheck.batch.choices import chooser
from maskcheck.batch.tokenizer import TOKENIZER_HELP
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.grammar_file import GRAMMAR_HELP, Written, as_text, read_grammars
from maskcheck.contracts.grammars.axes import NOTATIONS
from maskcheck.contracts.grammars.case.guided import Schedule
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.inputs import answer
from maskcheck.contracts.grammars.strategy import guided, matcher
from maskcheck.contracts.grammars.strategy.walks import Walks
from maskcheck.kit import (
    CannotCheck,
    Cases,
    Conclusion,
    Inputs,
    OwnInput,
    Scope,
    Stage,
    read_tokenizer,
)

Case = TypeVar("Case")

_DRAWN = 20
_DRAWN_ON_A_TOKENIZER = 2
_QUICK_COST = 5000
"""What the covering walks of one grammar may cost in a quick check."""
_COST_OF_LEAVING_OUT = 100
"""Finding that a sentence is too long to judge takes time too."""
_CHARACTERS_COMPILED_PER_COST = 500


def for_matchers(usual: Cases[MatcherCase]) -> Inputs[MatcherCase]:
    def cases(given: Mapping[str, str]) -> Cases[MatcherCase]:
        grammars = read_grammars(given)
        words = read_tokenizer(given["tokenizer"]) if "tokenizer" in given else None
        if grammars or words is None:
            return _OwnGrammars(grammars, words).cases(usual)
        return dataclasses.replace(
            _without_fixed_cases(usual),
            stages=lambda scope: matcher.stages_on(scope, words),
            examples=20,
        )

    return Inputs(
        (*GRAMMAR_HELP, "tokenizer"),
        cases,
        help={**GRAMMAR_HELP, "tokenizer": TOKENIZER_HELP},
        from_python={"grammar": as_text, "choices": as_text},
    )


def for_decoders(usual: Cases[Schedule]) -> Inputs[Schedule]:
    def cases(given: Mapping[str, str]) -> Cases[Schedule]:
        words = read_tokenizer(given["tokenizer"])
        return dataclasses.replace(
            _without_fixed_cases(usual),
            stages=lambda scope: guided.stages(scope, words),
            examples=12,
        )

    return Inputs(("tokenizer",), cases, help={"tokenizer": TOKENIZER_HELP})


def _without_fixed_cases(usual: Cases[Case]) -> Cases[Case]:
    return dataclasses.replace(
        usual,
        aimed=lambda scope: (),
        shipped=None,
        # At its true cost, a real vocabulary would use up the shrinking budget before it shrank.
        cost=lambda case: min(usual.cost(case), 5),
    )


class _OwnGrammars:
    def __init__(self, grammars: Sequence[Written], words: Vocabulary | None) -> None:
        self._walks = {one: Walks(one.text, one.notation, given=True) for one in grammars}
        self._words = words
        self._left_out: dict[Written, answer.LeftOut] = {}

    def cases(self, usual: Cases[MatcherCase]) -> Cases[MatcherCase]:
        def conclude(evidence: Sequence[answer.Evidence], ask: object) -> Conclusion:
            return answer.conclude(list(self._walks), evidence, self._left_out)

        each = _DRAWN + (_DRAWN_ON_A_TOKENIZER if self._words else 0)
        return dataclasses.replace(
            _without_fixed_cases(usual),
            stages=self._stages,
            examples=each * len(self._walks),
            aimed=self._covering,
            finds_while_shrinking=False,
            own_input=OwnInput(
                excusable=answer.is_about_tokens, evidence=answer.evidence_of, conclude=conclude
            ),
        )

    def _stages(self, scope: Scope) -> list[Stage[MatcherCase]]:
        stages = []
        for written, walks in self._walks.items():
            if refusal := NOTATIONS.refusal(written.notation, scope):
                raise CannotCheck(f"{written.name}: {refusal}")
            stages.append(Stage("given", _drawn(walks, None), _DRAWN))
            if self._words:
                stages.append(Stage("tokenizer", _drawn(walks, self._words), _DRAWN_ON_A_TOKENIZER))
        return stages

    def _covering(self, scope: Scope) -> Iterator[MatcherCase]:
        for written, walks in self._walks.items():
            left_out = self._left_out[written] = answer.LeftOut()
            budget = math.inf if scope.is_nightly else _QUICK_COST
            for case in walks.covering():
                if budget < 0:
                    left_out.for_nightly = True
                    break
                if case is None:
                    left_out.too_long += 1
                    budget -= _COST_OF_LEAVING_OUT
                else:
                    budget -= case.cost + len(case.grammar) // _CHARACTERS_COMPILED_PER_COST
                    yield case


@st.composite
def _drawn(draw: st.DrawFn, walks: Walks, words: Vocabulary | None) -> MatcherCase:
    return walks.on(words, chooser(draw)) if words else walks.in_pieces(chooser(draw))
