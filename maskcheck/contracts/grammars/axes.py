"""The domain keys of grammar-matcher and guided-decoder."""

from typing import get_args

from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.grammars.case.guided import BROKEN_GRAMMAR, Admit, Schedule, Step
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.kit import Scope
from maskcheck.notations import Notation


class Notations(Axis):
    key = "notations"
    values = (
        (
            "any",
            "the target reads every notation, unless you name some. One that takes no keyword "
            "`notation` gets only GBNF",
        ),
        *((notation, "") for notation in get_args(Notation)),
    )
    many = True

    def refusal(self, notation: Notation, scope: Scope) -> str:
        """Why the target is given no grammar in this notation. It is empty if it may be."""
        listed = self.of(scope).split(",")
        if notation in listed:
            return ""
        if "any" not in listed:
            return f"its notation is {notation}, and the target takes only {' and '.join(listed)}"
        if notation == "gbnf" or "notation" in scope.keywords:
            return ""
        return (
            "a target without the keyword `notation` is given only GBNF; "
            f"if it reads this as it is, add --domain notations={notation}"
        )

    def fit(self, case: MatcherCase, scope: Scope) -> MatcherCase | None:
        return None if self.refusal(case.notation, scope) else case


class Drafts(Axis):
    key = "drafts"
    values = (
        ("any", ""),
        ("verified", "there are drafts to verify, but no drafting loop"),
        ("none", ""),
    )

    def fit(self, case: Schedule, scope: Scope) -> Schedule | None:
        if self.of(scope) == "none" and any(turn.drafts for turn in case.turns):
            return None
        has_the_loop = any(isinstance(event, Step) and event.drafting for event in case.events)
        return None if has_the_loop and self.of(scope) != "any" else case


class Bans(Axis):
    key = "bans"
    values = (("any", "the engine may mask some tokens itself"), ("none", ""))

    def fit(self, case: Schedule, scope: Scope) -> Schedule | None:
        has_bans = any(turn.banned for turn in case.turns)
        return None if has_bans and self.of(scope) == "none" else case


def _bad_input_only_if_checked(case: Schedule, scope: Scope) -> Schedule | None:
    grammars = [event.grammar for event in case.events if isinstance(event, Admit)]
    out_of_range = any(not 0 <= turn.token < case.vocabulary.size for turn in case.turns)
    is_bad = out_of_range or BROKEN_GRAMMAR in grammars
    return None if is_bad and "bad-input" not in scope.properties else case


NOTATIONS, DRAFTS, BANS = Notations(), Drafts(), Bans()
MATCHER_AXES: Axes[MatcherCase] = Axes((NOTATIONS,))
GUIDED_AXES: Axes[Schedule] = Axes((DRAFTS, BANS), _bad_input_only_if_checked)
