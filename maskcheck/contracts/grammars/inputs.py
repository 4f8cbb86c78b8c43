"""Cases on the vocabulary of the user's tokenizer."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from maskcheck.batch.tokenizer import TOKENIZER_HELP
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.case.guided import Schedule
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.strategy import guided, matcher
from maskcheck.kit import Cases, Inputs, Scope, Stage, read_tokenizer

Case = TypeVar("Case")


def for_matchers(usual: Cases[MatcherCase]) -> Inputs[MatcherCase]:
    def stages(scope: Scope, words: Vocabulary) -> list[Stage[MatcherCase]]:
        return [Stage("tokenizer", matcher.cases_on(words), 1)]

    return _on_a_tokenizer(usual, stages, examples=20)


def for_decoders(usual: Cases[Schedule]) -> Inputs[Schedule]:
    return _on_a_tokenizer(usual, guided.stages, examples=12)


def _on_a_tokenizer(
    usual: Cases[Case], stages: Callable[[Scope, Vocabulary], Sequence[Stage[Case]]], examples: int
) -> Inputs[Case]:
    def cases(given: Mapping[str, str]) -> Cases[Case]:
        words = read_tokenizer(given["tokenizer"])
        return dataclasses.replace(
            usual,
            stages=lambda scope: stages(scope, words),
            examples=examples,
            aimed=lambda scope: (),
            shipped=None,
            # At its true cost, a case would use up the shrinking budget before it lost a token.
            cost=lambda case: min(usual.cost(case), 5),
        )

    return Inputs(("tokenizer",), cases, help={"tokenizer": TOKENIZER_HELP})
