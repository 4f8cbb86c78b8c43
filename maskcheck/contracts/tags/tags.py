"""What a case reached, and how many of the generated tags were refused."""

from collections.abc import Iterator, Mapping, Sequence

from maskcheck.constraints.verdict.conclusion import TOO_SLOW
from maskcheck.contracts.tags.call import Outcome
from maskcheck.contracts.tags.case import TagCase, Tokens
from maskcheck.contracts.tags.judge import offsets
from maskcheck.kit import Conclusion
from maskcheck.oracle.structural_tag import triggers_of

_REFUSED, _COMPILED, _OUT_OF_TIME = "refused", "compiled", "out-of-time"


def tags_of(case: TagCase, outcome: Outcome) -> Iterator[str]:
    if outcome.refusal:
        yield _REFUSED
        return
    yield _COMPILED
    if len(outcome.followed) < len(case.texts):
        yield _OUT_OF_TIME
    triggers = triggers_of(case.root)
    for tokens, followed in zip(case.texts, outcome.followed, strict=False):
        yield from _cuts_of(triggers, tokens[: followed.accepted])


def _cuts_of(triggers: Sequence[bytes], tokens: Tokens) -> Iterator[str]:
    text, cuts = b"".join(tokens), set(offsets(tokens))
    for trigger in triggers:
        if (start := text.find(trigger)) >= 0:
            end = start + len(trigger)
            if not cuts.isdisjoint(range(start + 1, end)):
                yield "trigger-split"
            if not cuts >= {start, end}:
                yield "trigger-straddled"


def count_refusals(reached: Mapping[str, int]) -> Conclusion:
    refused = reached.get(_REFUSED, 0)
    count = f"refused: {refused} of {refused + reached.get(_COMPILED, 0)} structural tags"
    return Conclusion((count,), (TOO_SLOW,) if _OUT_OF_TIME in reached else ())
