"""What sets a check of the user's own input apart from a search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from maskcheck.corpus import known
from maskcheck.corpus.known import Known
from maskcheck.kit import Conclusion, Fault
from maskcheck.model.contract import AnyContract
from maskcheck.runner.examiner import Examiner
from maskcheck.runner.targets import ResolvedTarget
from maskcheck.runner.verdicts import Tally


@dataclass(frozen=True, kw_only=True)
class EnginesOwn(Known):
    """A known finding of the engine, which the user did not have to name."""

    excusable: Callable[[Any, Any, Fault], bool]
    way_round: str

    def excuses(self, case: Any, outcome: Any, fault: Fault) -> bool:
        return super().excuses(case, outcome, fault) and self.excusable(case, outcome, fault)


def with_the_engines_own(
    named: Sequence[Known], contract: AnyContract, target: ResolvedTarget
) -> list[Known]:
    """The user asks about their input. A fault that the engine is known to have is no answer."""
    own_input = contract.cases.own_input
    if own_input is None or target.bundled is None:
        return list(named)
    engine, ids = target.bundled.engine, {one.id for one in named}
    own = [
        EnginesOwn(
            **vars(one), excusable=own_input.excusable, way_round=engine.ways_round.get(one.id, "")
        )
        for one in known.read_all(engine.known)
        if one.id not in ids
    ]
    return [*named, *own]


def conclusion_of(examiner: Examiner, tally: Tally) -> Conclusion:
    cases = examiner.contract.cases
    if cases.own_input is None or cases.own_input.conclude is None:
        return cases.conclude(tally.tags)

    def ask(case: Any) -> Any:
        outcome = examiner.host.call(case, examiner.scope)
        return None if isinstance(outcome, Fault) else outcome

    return cases.own_input.conclude(tally.evidence, ask)
