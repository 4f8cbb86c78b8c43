"""The domain keys of guided-decoder. A matcher has none."""

from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.grammars.case.guided import BROKEN_GRAMMAR, Admit, Schedule, Step
from maskcheck.kit import Scope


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


DRAFTS, BANS = Drafts(), Bans()
GUIDED_AXES: Axes[Schedule] = Axes((DRAFTS, BANS), _bad_input_only_if_checked)
