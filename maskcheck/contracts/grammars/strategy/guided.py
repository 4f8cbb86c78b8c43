"""Schedules for a guided decoder, aimed at dead ends, stop tokens and rejections among drafts.

The grammars are plain on purpose. Every rule finishes, every lexeme is one character, and no
token has more than two bytes. So matchers agree on them, and a failure is the decoder's own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hypothesis import strategies as st

from maskcheck.batch.choices import Chooser, chooser, one_in, several
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.axes import BANS, DRAFTS
from maskcheck.contracts.grammars.case.guided import (
    BROKEN_GRAMMAR,
    Admit,
    Finish,
    Schedule,
    Step,
    Turn,
)
from maskcheck.contracts.grammars.strategy.vocabularies import lay_out
from maskcheck.kit import Scope, Stage
from maskcheck.oracle.grammar import allowed, language

# No token spells "z", so the text before one is a dead end.
_PIECES = (
    *('"a"', '"b"', "[ab]", "[a-c]", '"a"*', "[bc]+", '"c"?', '("a" | "b" "c")', "nest"),
    *('("a" "z" | "b")', '("c" "z")?', '("a" | "b" "z")*'),
)
# These may stop at several places, each of which has a different row.
_COUNTED_ENDINGS = (' [ab]? [bc]? [ac]? "b"?', " ([ab] ([bc] ([ac] [ab]?)?)?)?")
_ENDINGS = ("", ' "z"', ' "z"', " [a-c]*", *_COUNTED_ENDINGS)
_NEST = '\nnest ::= "a" nest "b" | "c"'
_ALPHABETS = ((b"a", b"b", b"c"), (b"c", b"b", b"a"), (b"a", b"b"))
_PAIRS = (b"ab", b"bc", b"aa", b"ca", b"bb", b"cb", b"a")
_NO_DRAFT = -1


def _plain_grammar(choose: Chooser) -> str:
    pieces = [choose(_PIECES) for _ in range(choose((1, 1, 2, 2, 3, 4)))]
    helper = _NEST if "nest" in pieces else ""
    return f"root ::= {' '.join(pieces)}{choose(_ENDINGS)}{helper}"


def _plain_vocabulary(choose: Chooser) -> Vocabulary:
    pairs = [choose(_PAIRS) for _ in range(choose(range(4)))]
    return lay_out(choose, [*choose(_ALPHABETS), *pairs], b"</s>")


@dataclass
class _Request:
    """A request as it would run on a right decoder. It only aims the schedule."""

    grammar: str | None
    words: Vocabulary
    committed: list[int] = field(default_factory=list)

    def valid_after(self, drafts: Sequence[int]) -> list[int]:
        words = self.words
        if self.grammar in (None, BROKEN_GRAMMAR):
            return words.spelled
        text = words.text([*self.committed, *drafts])
        return sorted(allowed(language(self.grammar), text, words.tokens, words.stop_tokens))


def _drafts(choose: Chooser, request: _Request, max_draft: int) -> tuple[list[int], int]:
    """Drafts, and how many of the first ones are valid and no stop token."""
    stops = request.words.stop_tokens
    drafts: list[int] = []
    good = 0
    for _ in range(choose((*range(max_draft + 1), max_draft))):
        valid = request.valid_after(drafts) if good == len(drafts) else []
        valid_stops = [token for token in valid if token in stops]
        if drafts and valid_stops and not one_in(choose, 2):
            draft = choose(valid_stops)
        elif valid and not one_in(choose, 8):
            draft = choose(valid)
        else:
            draft = choose([_NO_DRAFT, *request.words.spelled, _NO_DRAFT])
        drafts.append(draft)
        if draft in valid and draft not in stops:
            good += 1
    return drafts, good


def _turn(
    choose: Chooser, slot: int, request: _Request, max_draft: int, bans: bool, bad_input: bool
) -> tuple[Turn, bool]:
    """A turn, and whether the request goes on after it."""
    words, stops = request.words, request.words.stop_tokens
    drafts, good = _drafts(choose, request, max_draft)
    # Half the time every draft is rolled back, which is what shows a miscount.
    agree = max(0, choose(range(-len(drafts), len(drafts) + 1)))
    accepted = drafts[: min(agree, good)]

    valid = request.valid_after(accepted)
    # A ban matters most when it leaves nothing.
    ban_odds = 2 if set(valid) == set(stops) else 5
    banned = stops if bans and one_in(choose, ban_odds) else ()
    valid = [token for token in valid if token not in banned]
    wishes = valid or words.spelled
    # A request that stops at its first chance would never show a stale state.
    if not one_in(choose, 8):
        wishes = [token for token in wishes if token not in stops] or wishes
    # To wish for the next draft would be to agree with it.
    wishes = [token for token in wishes if token not in drafts[agree : agree + 1]] or wishes
    token = words.size if bad_input and one_in(choose, 32) else choose(wishes)

    request.committed += accepted
    if token < words.size:
        request.committed.append(token)
    goes_on = bool(valid) and token not in stops and request.grammar != BROKEN_GRAMMAR
    return Turn(slot, token, tuple(drafts), agree, banned), goes_on


def _grammar_or_none(choose: Chooser, grammars: Sequence[str], bad_input: bool) -> str | None:
    if bad_input and one_in(choose, 16):
        return BROKEN_GRAMMAR
    return None if one_in(choose, 4) else choose(grammars)


@st.composite
def guided_decoder_cases(
    draw: st.DrawFn,
    *,
    slots: int = 3,
    steps: int = 5,
    max_draft: int = 3,
    drafts: str = "any",
    bans: bool = True,
    bad_input: bool = True,
    vocabulary: Vocabulary | None = None,
) -> Schedule:
    """Requests come and go, guided beside unguided, in a new row order at each step.

    `drafts` and `bans` follow the domain keys of those names.
    """
    choose = chooser(draw)
    step_count = choose(range(min(steps, 2), steps + 1))
    words = vocabulary or _plain_vocabulary(choose)
    grammars = [_plain_grammar(choose) for _ in range(choose((1, 2, 3)))]
    live: dict[int, _Request] = {}
    events: list[Admit | Step | Finish] = []
    most_drafts = 0 if drafts == "none" else max_draft
    for _ in range(step_count):
        turns = []
        for slot in several(choose, range(slots), slots):
            if slot not in live:
                grammar = _grammar_or_none(choose, grammars, bad_input)
                events.append(Admit(slot, grammar))
                live[slot] = _Request(grammar, words)
            elif one_in(choose, 8):  # It sits out this step, or is cancelled.
                if one_in(choose, 2):
                    events.append(Finish(slot))
                    del live[slot]
                continue
            turn, goes_on = _turn(choose, slot, live[slot], most_drafts, bans, bad_input)
            turns.append(turn)
            if not goes_on:
                del live[slot]
        drafting = drafts == "any" and choose((False, True, True, True))
        events.append(Step(tuple(turns), drafting))
    return Schedule(words, tuple(events))


def stages(scope: Scope, words: Vocabulary | None = None) -> list[Stage[Schedule]]:
    def stage(name: str, slots: int, steps: int, max_draft: int, share: float) -> Stage[Schedule]:
        cases = guided_decoder_cases(
            slots=slots,
            steps=steps,
            max_draft=max_draft,
            drafts=DRAFTS.of(scope),
            bans=BANS.of(scope) == "any",
            bad_input="bad-input" in scope.properties,
            vocabulary=words,
        )
        return Stage(name, cases, share)

    if words:
        return [stage("tokenizer", 2, 3, 2, 1)]
    return [stage("alone", 1, 5, 3, 0.3), stage("pair", 2, 4, 3, 0.4), stage("batch", 4, 5, 4, 0.3)]
