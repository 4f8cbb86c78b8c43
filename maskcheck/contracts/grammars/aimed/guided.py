"""Fixed schedules, with more requests, grammars, drafts and steps than a decoder's tables hold."""

from collections.abc import Iterator, Sequence

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.axes import DRAFTS
from maskcheck.contracts.grammars.case.guided import Admit, Schedule, Step, Turn
from maskcheck.kit import Scope

_WORDS = Vocabulary((b"a", b"b", b"c", b"</s>"), (3,), 4)
_CYCLE = 'root ::= ("a" "b" "c")*'
"""After n tokens, token n % 3 is the next. So a miscount by any power of two shows."""


def aimed_cases(scope: Scope) -> Iterator[Schedule]:
    drafts = DRAFTS.of(scope)
    if drafts != "none":
        yield _many_drafts(34, drafting=drafts == "any")
    yield _crowd(40, drafts)
    yield _high_ids()
    yield _churn(136, drafts)
    yield _crowd(264, drafts)


def _sentence(number: int) -> list[int]:
    """Tokens that differ for each number, from the first token on if two are 2 ** n apart."""
    digits = [number // 3**place % 3 for place in range(6)]
    # The first three all differ, so that a matcher which starts again shows.
    return [*((digits[0] + step) % 3 for step in range(3)), *digits[1:]]


def _grammar(tokens: Sequence[int]) -> str:
    return "root ::= " + " ".join(f'"{"abc"[token]}"' for token in tokens)


def _crowd(slots: int, drafts: str) -> Schedule:
    """Many live requests, each with a grammar of its own."""
    sentences = [_sentence(slot) for slot in range(slots)]
    admissions = [Admit(slot, _grammar(tokens)) for slot, tokens in enumerate(sentences)]
    first = tuple(Turn(slot, tokens[0]) for slot, tokens in enumerate(sentences))
    # A decoder may feed its matchers a step late, so they hold no state before the third step.
    second = tuple(Turn(slot, tokens[1]) for slot, tokens in enumerate(sentences))
    third = tuple(
        Turn(slot, tokens[2]) if drafts == "none" else Turn(slot, tokens[3], (tokens[2],), agree=1)
        for slot, tokens in enumerate(sentences)
    )
    steps = Step(first), Step(second[::-1]), Step(third, drafts == "any")
    return Schedule(_WORDS, (*admissions, *steps))


def _churn(steps: int, drafts: str) -> Schedule:
    """One request lives on while many others, with new grammars, pass through the next slot."""
    events: list[Admit | Step] = [Admit(0, _CYCLE)]
    for step in range(steps):
        if drafts == "none":
            lasting = Turn(0, step % 3)
        else:
            lasting = Turn(0, (2 * step + 1) % 3, (2 * step % 3,), agree=1)
        tokens = _sentence(step)
        events += [Admit(1, _grammar(tokens)), Step((lasting, Turn(1, tokens[0])))]
    return Schedule(_WORDS, tuple(events))


def _many_drafts(count: int, drafting: bool) -> Schedule:
    """All are accepted, and then all but one are rolled back."""

    def turn(start: int, agree: int) -> Step:
        drafts = tuple((start + index) % 3 for index in range(count))
        return Step((Turn(0, (start + agree) % 3, drafts, agree),), drafting)

    steps = turn(0, agree=count), turn(count + 1, agree=1), Step((Turn(0, (count + 3) % 3),))
    return Schedule(_WORDS, (Admit(0, _CYCLE), *steps))


def _high_ids() -> Schedule:
    """Token ids past 16 bits."""
    first = 2**16
    words = Vocabulary((*[b""] * first, *_WORDS.tokens), (first + 3,), first + 5)
    steps = (Step((Turn(0, first + token),)) for token in range(2))
    return Schedule(words, (Admit(0, _CYCLE), *steps))
