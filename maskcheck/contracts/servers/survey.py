"""Measures what a server does where the API is silent, before any case is judged.

A default that a request can turn off is turned off in every case. One that it cannot is given to
the oracle. A wrong answer here is no finding: the cases that follow will meet it again.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from maskcheck.contracts.servers.reply import Answer, Refusal, Reply
from maskcheck.errors import CannotCheck
from maskcheck.probe import design

Send = Callable[[str, Mapping[str, Any]], Reply]
"""Sends a prompt with these fields to one endpoint."""

_RANKS = {token: rank for rank, token in enumerate(design.NUMBERED)}
_FLAT_TOKENS = len(design.ROWS[design.FLAT])
_UNCUT = _FLAT_TOKENS - 8
"""Draws from the flat row that reach this many tokens show no cut."""
_RUNG_WEIGHTS = [1.0, *(w for w, tokens in design.RUNG_WEIGHTS.items() for _ in range(tokens))]
_REPETITION_NAMES = ("repetition_penalty", "repeat_penalty")
_LONGEST_WINDOW = 256
"""No case has a longer context, so a longer window makes no difference."""


class Support(Enum):
    """What a server does with a parameter that OpenAI's API lacks."""

    HONOURED = "honoured"
    REFUSED = "refused"
    IGNORED = "ignored"
    UNKNOWN = "not measurable"


@dataclass
class Habits:
    """What one endpoint does unasked."""

    support: dict[str, Support] = field(default_factory=dict)
    repetition_name: str = "repetition_penalty"
    defaults: dict[str, str] = field(default_factory=dict)
    """Those that change an answer, in words."""
    neutral: dict[str, float] = field(default_factory=dict)
    """The fields that turn those defaults off."""
    no_top_k: int | None = None
    """The value that turns top-k off, if one does."""
    # The defaults that no request can turn off.
    top_k: int | None = None
    min_p: tuple[float, float] = (0.0, 0.0)
    repetition_penalty: float = 1.0
    without_effect: set[str] = field(default_factory=set)
    """The parameters of OpenAI's API that do nothing. This only says whom a fault is laid on."""
    draws_at_zero: bool = False
    """Temperature 0 is not greedy, so a greedy request says nothing of its other parameters."""
    window: int | None = None
    """How many of the last tokens the penalties count. None for all of them."""
    same_without_seed: bool = False
    streams_usage: bool = True

    def honours(self, parameter: str) -> bool:
        return self.support.get(parameter, Support.HONOURED) is Support.HONOURED


class Survey:
    def __init__(self, send: Send, vocabulary: int) -> None:
        self._send, self._vocabulary = send, vocabulary
        self.habits = Habits()

    def run(self) -> Habits:
        # Each step turns off what it finds, so that the next one measures one thing alone.
        self._subtracted_penalties()
        self._top_k()
        self._repetition_penalty()
        self._min_p()
        self._window()
        self._without_effect()
        self._min_tokens()
        self._default_seed()
        self._stream_options()
        return self.habits

    def tools(self) -> None:
        """A server that has no parser for the probe's format returns a call as text."""
        reply = self._ask(design.ONE_PIECE_CALL, 4, tools=design.TOOLS)
        self._note_support("tools", reply, lambda answer: bool(answer.choices[0].calls))

    def openai_defaults(self) -> None:
        """Every case states these two, so they are measured only to be shown."""
        reach = _reach(self._ask(design.FLAT, 384, top_p=None))
        top_p = reach / (self.habits.top_k or _FLAT_TOKENS)
        if 0 < top_p < 0.97:
            self.habits.defaults["top_p"] = f"about {top_p:.2f}"

        # Short requests, since a token costs more in a long context.
        text = "".join(_text(self._ask(design.PAIR, 512, temperature=None)) for _ in range(3))
        (likely, top), (unlikely, low) = design.ROWS[design.PAIR].items()
        often, seldom = text.count(likely), text.count(unlikely)
        if often > seldom > 0:
            log_odds = math.log(often / seldom)
            temperature = (top - low) * self.habits.repetition_penalty / log_odds
            error = 3 * temperature * math.sqrt(1 / often + 1 / seldom) / log_odds
            if abs(temperature - 1) > error:
                span = f"{max(0, temperature - error):.2f} to {temperature + error:.2f}"
                self.habits.defaults["temperature"] = span
        elif text and unlikely not in text:
            self.habits.defaults["temperature"] = "about 0"

    def _ask(self, prompt: str, tokens: int, **fields: Any) -> Reply:
        fields = {"temperature": 1, "top_p": 1, **self.habits.neutral, **fields}
        given = {name: value for name, value in fields.items() if value is not None}
        return self._send(prompt, {"max_tokens": tokens, **given})

    def _note_support(self, name: str, reply: Reply, acts: Callable[[Answer], bool]) -> bool:
        """A parameter that makes the server fail counts as honoured, so that a case shows it."""
        support = Support.HONOURED
        if isinstance(reply, Refusal):
            support = Support.REFUSED
        elif isinstance(reply, Answer) and not acts(reply):
            support = Support.IGNORED
        self.habits.support[name] = support
        return support is Support.HONOURED

    def _descend(self, row: str, **fields: Any) -> Reply:
        return self._ask(row, len(design.ROWS[row]) + 1, temperature=0, **fields)

    def _subtracted_penalties(self) -> None:
        if not _rungs(self._descend(design.SUBTRACTION_RUNGS)):
            return
        names = ("frequency_penalty", "presence_penalty")
        for name, other in (names, names[::-1]):
            if rungs := _rungs(self._descend(design.SUBTRACTION_RUNGS, **{other: 0})):
                self.habits.defaults[name] = f"about {rungs * design.SUBTRACTION_STEP:g}"
        self.habits.neutral.update(dict.fromkeys(names, 0))

    def _top_k(self) -> None:
        habits = self.habits
        kept = _reach(self._ask(design.FLAT, 384))
        narrowed = self._ask(design.FLAT, 64, top_k=2)
        # Its effect need only be near the right one here. A case judges it exactly.
        if self._note_support(
            "top_k", narrowed, lambda answer: _reach(answer) <= max(2, kept // 2)
        ):
            for value in (0, -1, self._vocabulary):
                reach = _reach(self._ask(design.FLAT, 96, top_k=value))
                if reach > _FLAT_TOKENS * 3 // 4:
                    habits.no_top_k = value
                    break
            if habits.no_top_k is None and kept <= 2:  # The default alone explains it.
                habits.support["top_k"] = Support.IGNORED
        if 0 < kept < _UNCUT:
            habits.defaults["top_k"] = str(kept)
            if habits.no_top_k is None:
                habits.top_k = kept
            else:
                habits.neutral["top_k"] = habits.no_top_k

    def _repetition_penalty(self) -> None:
        habits, row = self.habits, design.REPETITION_RUNGS
        unasked = _rungs(self._descend(row))
        if unasked is None:  # Greedy decoding is wrong, which a case will show.
            habits.support["repetition_penalty"] = Support.UNKNOWN
            return
        other_value = 1.2 if unasked < 10 else 1.05
        # A penalty under 1 moves the top token only on a server that applies it the wrong way.
        for value, name in itertools.product((other_value, 0.85), _REPETITION_NAMES):
            reply = self._descend(row, **{name: value})
            if self._note_support("repetition_penalty", reply, lambda a: _rungs(a) != unasked):
                habits.repetition_name = name
                break
        if not unasked:
            return
        default = round(1 + unasked * design.REPETITION_STEP, 2)
        habits.defaults["repetition_penalty"] = f"{default:g}"
        if habits.honours("repetition_penalty"):
            habits.neutral[habits.repetition_name] = 1
        elif unasked < len(design.ROWS[row]) - 1:
            habits.repetition_penalty = default
        else:
            raise CannotCheck(
                f"the server applies a repetition penalty of over {default - 0.01:g} that no "
                "request turns off; start it without one"
            )

    def _min_p(self) -> None:
        habits = self.habits
        least, most = self._min_p_range()
        narrowed = self._ask(design.MIN_P_RUNGS, 256, min_p=0.9)
        # Here too it need only cut. Two tokens say nothing if a default leaves no more.
        few = 2 if most < _RUNG_WEIGHTS[1] and (habits.top_k or 3) > 2 else 1
        honoured = self._note_support("min_p", narrowed, lambda answer: _reach(answer) <= few)
        if habits.top_k == 1:
            habits.support["min_p"] = Support.UNKNOWN
        if not most:
            return
        if least:
            habits.defaults["min_p"] = f"about {most / 1.1:.2g}" if most < 1 else f"over {least:g}"
        if honoured:
            habits.neutral["min_p"] = 0
        # A server may take 0 for no value at all.
        habits.min_p = self._min_p_range() if honoured else (least, most)
        if habits.min_p[1] == 1:
            habits.support["min_p"] = Support.UNKNOWN

    def _min_p_range(self) -> tuple[float, float]:
        """Between the first rung that is never drawn, and the last that is."""
        reach = _reach(self._ask(design.MIN_P_RUNGS, 512))
        if not reach:
            return 0.0, 0.0
        lowest_drawn = _RUNG_WEIGHTS[min(reach, len(_RUNG_WEIGHTS)) - 1]
        missed = [weight for weight in _RUNG_WEIGHTS[: self.habits.top_k] if weight < lowest_drawn]
        if missed:
            return missed[0], lowest_drawn
        # A top-k that stays on hides the lower rungs, and with them a min-p that would cut them.
        return 0.0, lowest_drawn if lowest_drawn > _RUNG_WEIGHTS[-1] else 0.0

    def _window(self) -> None:
        """Under a large penalty, greedy decoding walks down the wide row. It starts over when
        the first token leaves the window."""
        penalties = [{"frequency_penalty": 2}, {"presence_penalty": 2}]
        if self.habits.honours("repetition_penalty"):
            penalties.append({self.habits.repetition_name: 2})
        for penalty in penalties:
            ranks = _ranks(self._ask(design.WIDE, _LONGEST_WINDOW + 4, temperature=0, **penalty))
            if ranks[:3] == [0, 1, 2]:
                again = ranks.index(0, 1) if 0 in ranks[1:] else 0
                if again and ranks[again : again + 3] == [0, 1, 2]:
                    self.habits.window = again - 1
                return

    def _without_effect(self) -> None:
        ignored = self.habits.without_effect
        for name in ("frequency_penalty", "presence_penalty"):
            if _ranks(self._ask(design.SUBTRACTION_RUNGS, 2, temperature=0, **{name: 1})) == [0, 0]:
                ignored.add(name)
        favourite = design.token_ids(self._vocabulary)[design.NUMBERED[0].encode()]
        if _reach(self._ask(design.FLAT, 24, logit_bias={str(favourite): 99.5})) > 1:
            ignored.add("logit_bias")
        if _reach(self._ask(design.FLAT, 24, top_p=0.001)) > 1:
            ignored.add("top_p")
        if _reach(self._ask(design.MIN_P_RUNGS, 24, temperature=0.02)) > 1:
            ignored.add("temperature")
        self.habits.draws_at_zero = _reach(self._ask(design.FLAT, 24, temperature=0)) > 1

    def _min_tokens(self) -> None:
        # The end token is the likeliest, so it comes first unless it is held back.
        reply = self._ask(design.ENDING, 8, temperature=0, min_tokens=4)
        self._note_support("min_tokens", reply, lambda answer: bool(_text(answer)))
        if _text(self._ask(design.ENDING, 8, temperature=0)):
            self.habits.support["min_tokens"] = Support.UNKNOWN

    def _default_seed(self) -> None:
        first, second = (_text(self._ask(design.FLAT, 80)) for _ in range(2))
        if first == second and len(set(design.split(first))) > 1:
            self.habits.same_without_seed = True
            self.habits.defaults["seed"] = "fixed"

    def _stream_options(self) -> None:
        reply = self._ask(design.PLAIN, 1, stream=True, stream_options={"include_usage": True})
        self.habits.streams_usage = not isinstance(reply, Refusal)


def _text(reply: Reply) -> str:
    return reply.choices[0].text if isinstance(reply, Answer) else ""


def _ranks(reply: Reply) -> list[int]:
    return [_RANKS[token] for token in design.split(_text(reply)) if token in _RANKS]


def _reach(reply: Reply) -> int:
    """How many of a row's best tokens cover all that was drawn."""
    return max(_ranks(reply), default=-1) + 1


def _rungs(reply: Reply) -> int | None:
    """How far greedy decoding went down before it was back at the top. None if it did otherwise."""
    ranks: Sequence[int] = _ranks(reply)
    back = ranks.index(0, 1) if 0 in ranks[1:] else 0
    return back - 1 if back and ranks[:back] == list(range(back)) else None
