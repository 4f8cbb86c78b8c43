"""Schedules for a guided decoder, aimed at dead ends, stop tokens and rejections among drafts.

The grammars are plain on purpose. Every rule finishes, every lexeme is one character, and no
token has more than two bytes. So matchers agree on them, and a failure is the decoder's own.
"""

from dataclasses import dataclass, field

from hypothesis import strategies as st

from maskcheck.cases.grammar import Vocabulary
from maskcheck.cases.guided import BROKEN_GRAMMAR, Admit, Finish, Schedule, Step, Turn
from maskcheck.oracle.grammar import allowed, language
from maskcheck.strategies.grammar import lay_out

# No token spells "z", so the text before one is a dead end.
_PIECES = (
    *('"a"', '"b"', "[ab]", "[a-c]", '"a"*', "[bc]+", '"c"?', '("a" | "b" "c")', "nest"),
    *('("a" "z" | "b")', '("c" "z")?', '("a" | "b" "z")*'),
)
_COUNTED = (' [ab]? [bc]? [ac]? "b"?', " ([ab] ([bc] ([ac] [ab]?)?)?)?")
_NEST = '\nnest ::= "a" nest "b" | "c"'
_PAIRS = (b"ab", b"bc", b"aa", b"ca", b"bb", b"cb", b"a")


@st.composite
def plain_grammars(draw: st.DrawFn) -> str:
    pieces = draw(st.lists(st.sampled_from(_PIECES), min_size=1, max_size=4))
    # The counted endings may stop at several places, each of which has a different row.
    ending = draw(st.sampled_from(("", ' "z"', ' "z"', " [a-c]*", *_COUNTED)))
    return f"root ::= {' '.join(pieces)}{ending}{_NEST if 'nest' in pieces else ''}"


@st.composite
def plain_vocabularies(draw: st.DrawFn) -> Vocabulary:
    letters = draw(st.sampled_from(((b"a", b"b", b"c"), (b"c", b"b", b"a"), (b"a", b"b"))))
    return lay_out(draw, [*letters, *draw(st.lists(st.sampled_from(_PAIRS), max_size=3))], b"</s>")


@dataclass
class _Request:
    """A request as it would run on a right decoder. It only aims the schedule."""

    grammar: str | None
    words: Vocabulary
    committed: list[int] = field(default_factory=list)

    def valid(self, drafts: list[int]) -> list[int]:
        words = self.words
        if self.grammar in (None, BROKEN_GRAMMAR):
            return [token for token, spelling in enumerate(words.tokens) if spelling]
        text = words.text(self.committed + drafts)
        return sorted(allowed(language(self.grammar), text, words.tokens, words.stop_tokens))


def _turn(
    draw: st.DrawFn, slot: int, request: _Request, max_draft: int, bans: bool, bad_input: bool
) -> tuple[Turn, bool]:
    """A turn, and whether the request goes on after it."""
    words, stops = request.words, request.words.stop_tokens
    spelled = _Request(None, words).valid([])
    odd = [-1, *spelled, -1]
    drafts: list[int] = []
    good = 0
    for _ in range(draw(st.sampled_from((*range(max_draft + 1), max_draft)))):
        move, pick = divmod(draw(st.integers(0, 127)), 16)
        valid = request.valid(drafts) if good == len(drafts) else []
        choices = valid if valid and move < 7 else odd
        if drafts and move < 4:
            choices = [token for token in valid if token in stops] or choices
        drafts.append(choices[pick % len(choices)])
        good += drafts[-1] in valid and drafts[-1] not in stops
    # Half the time every draft is rolled back, which is what shows a miscount.
    agree = max(0, draw(st.integers(-len(drafts), len(drafts))))
    move, pick = divmod(draw(st.integers(0, 255)), 16)
    kept = drafts[: min(agree, good)]
    must_stop = set(request.valid(kept)) == set(stops)
    banned = stops if bans and (7 if must_stop else 12) <= move < 15 else ()
    valid = [token for token in request.valid(kept) if token not in banned]
    # A request that stops at its first chance would never show a stale state.
    choices = [token for token in valid if token not in stops or move > 11] or valid or spelled
    choices = [token for token in choices if token not in drafts[agree : agree + 1]] or choices
    token = words.size if bad_input and move == 15 and pick < 8 else choices[pick % len(choices)]
    request.committed += [*kept, token][: len(kept) + (token < words.size)]
    goes_on = bool(valid) and token not in stops and request.grammar != BROKEN_GRAMMAR
    return Turn(slot, token, tuple(drafts), agree, banned), goes_on


@st.composite
def schedules(
    draw: st.DrawFn,
    *,
    slots: int = 3,
    steps: int = 5,
    max_draft: int = 3,
    drafts: str = "any",
    bans: bool = True,
    bad_input: bool = True,
) -> Schedule:
    """Requests come and go, guided beside unguided, in a new row order at each step.

    `drafts` and `bans` follow the domain keys of those names.
    """
    words = draw(plain_vocabularies())
    grammars = draw(st.lists(plain_grammars(), min_size=1, max_size=3))
    live: dict[int, _Request] = {}
    events: list[Admit | Step | Finish] = []
    most = 0 if drafts == "none" else max_draft
    for _ in range(draw(st.integers(min(steps, 2), steps))):
        turns = []
        for slot in draw(st.permutations(range(slots))):
            move = draw(st.integers(0, 15))
            if slot in live and move >= 14:
                # It is cancelled, or sits out this step.
                if move == 15:
                    events.append(Finish(slot))
                    del live[slot]
                continue
            if slot not in live:
                grammar = grammars[move % len(grammars)] if move < 11 else None
                grammar = BROKEN_GRAMMAR if bad_input and move == 15 else grammar
                events.append(Admit(slot, grammar))
                live[slot] = _Request(grammar, words)
            turn, goes_on = _turn(draw, slot, live[slot], most, bans, bad_input)
            turns.append(turn)
            if not goes_on:
                del live[slot]
        drafting = drafts == "any" and draw(st.integers(0, 3)) > 0
        events.append(Step(tuple(turns), drafting))
    return Schedule(words, tuple(events))
