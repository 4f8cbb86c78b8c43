"""Whether the tokens that a request drew are those that its parameters call for."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from maskcheck.contracts.servers.case import FILTERS, SAMPLING, Request
from maskcheck.contracts.servers.judge import counts
from maskcheck.contracts.servers.judge.expected import Expected, Setting, Step
from maskcheck.contracts.servers.reply import quoted
from maskcheck.kit import Fault, Judgement, Power, Tested, frequencies, impact

Rounds = Sequence[Sequence[Sequence[str]]]
"""The tokens of each choice of each round."""

IGNORED = "ignored"
"""The kind of fault in which a parameter is accepted and has no effect."""
_ENOUGH_TO_COUNT = 64
_NEVER_BY_CHANCE = math.log(1e-20)


def judge_draws(request: Request, rounds: Rounds, setting: Setting) -> Judgement:
    is_lost = request.temperature == 0 and setting.habits.draws_at_zero
    subject = "greedy" if is_lost else _subject(request)
    if copies := list(_copies(request, rounds, setting)):
        yield from copies  # The counts of copies would mislead.
        return
    seen = _examine(request, rounds, setting, subject)
    if seen.fault:
        yield seen.fault if is_lost else _explained(seen.fault, request, rounds, setting)
    elif subject == "distribution":
        if seen.draws_in_a_half >= _ENOUGH_TO_COUNT:
            yield Tested(subject, power=_power(seen.draws_in_a_half))
    elif subject != "temperature" or seen.draws_in_a_half >= _ENOUGH_TO_COUNT:
        yield Tested(subject)


def _power(draws_in_a_half: int) -> Power:
    size = frequencies.detectable(draws_in_a_half)
    words = f"a distribution that is off by {size:.2g} in total variation would have been caught"
    return Power(size, words)


def _active(request: Request) -> list[str]:
    """The parameters that should change its draws. Greedy decoding has no use for a filter."""
    idle = ("temperature", *FILTERS) if request.temperature == 0 else ()
    return [name for name in SAMPLING if name in request.given and name not in idle]


def _subject(request: Request) -> str:
    """The property that a wrong draw breaks."""
    if request.allowed:
        return "guided-draws"
    names = [name.replace("_", "-") for name in _active(request)]
    if not names:
        plain = "distribution" if request.logprobs is None else "log-probs"
        return "greedy" if request.temperature == 0 else plain
    return names[0] if len(names) == 1 else "together"


@dataclass(frozen=True)
class _Seen:
    fault: Fault | None = None
    draws_in_a_half: int = 0
    """At the step that came up most."""


def _examine(request: Request, rounds: Rounds, setting: Setting, subject: str) -> _Seen:
    expected = Expected(request, setting)
    halves: list[list[tuple[Step, str]]] = [[], []]
    for number, choices in enumerate(rounds):
        for answer in choices:
            for position, (step, token) in enumerate(expected.steps(answer)):
                if not step.allows(token):
                    return _Seen(_stray(subject, answer[: position + 1], step))
                halves[number % 2].append((step, token))
    if request.temperature == 0:
        return _Seen()
    groups = list(counts.by_step(halves))
    miscounts = [counts.at_one_step(step, places) for step, places in groups]
    if expected.has_penalties:
        miscounts.append(counts.across_steps(halves))
    if wrong := next(filter(None, miscounts), None):
        misplaced = impact.misplaced_mass(wrong.excess)
        return _Seen(Fault(subject, wrong.sentence, picture=wrong.picture, impact=misplaced))
    return _Seen(None, max((min(map(len, places)) for _, places in groups), default=0))


def _stray(subject: str, so_far: Sequence[str], step: Step) -> Fault:
    allowed = [step.tokens[place] for place in step.draw.ranked if place in step.draw.possible]
    listed = " or ".join(map(quoted, allowed[:8])) + (" or ..." if allowed[8:] else "")
    sentence = f"Token {len(so_far)} of the answer is {quoted(so_far[-1])}, which cannot be drawn."
    details = (f"expected: {listed}", f"came: {quoted(''.join(so_far[-32:]))}")
    return Fault(subject, sentence, details, impact=impact.FORBIDDEN_TOKEN)


def _explained(fault: Fault, request: Request, rounds: Rounds, setting: Setting) -> Fault:
    """Names the parameters without which the draws would have been right."""

    def fits_without(*names: str) -> bool:
        return _examine(request.without(*names), rounds, setting, fault.property).fault is None

    def naming(names: Sequence[str]) -> str:
        return f"{fault.sentence} The answers fit a request without {' and '.join(names)}."

    active = _active(request)
    # One that does nothing is one finding, whatever it is sent with.
    ignored = [name for name in active if name in setting.habits.without_effect]
    if ignored and fits_without(*ignored):
        blamed = ignored[0].replace("_", "-")
        return dataclasses.replace(fault, property=blamed, sentence=naming(ignored), kind=IGNORED)
    suspects = [name for name in active if fits_without(name)]
    return dataclasses.replace(fault, sentence=naming(suspects)) if len(suspects) == 1 else fault


def _copies(request: Request, rounds: Rounds, setting: Setting) -> Iterator[Fault]:
    """Two answers that should be independent, and are too long to be equal by chance."""
    first_round: dict[tuple[str, ...], int] = {}
    for number, choices in enumerate(rounds):
        for answer in map(tuple, choices):
            if answer in first_round and is_unlikely(request, answer, setting):
                came = (f"came twice: {quoted(''.join(answer))}",)
                if first_round[answer] == number:
                    yield Fault("n", "Two choices of one request are the same.", came, "copies")
                else:
                    seeds = "without a seed" if request.seed is None else "with different seeds"
                    yield Fault(
                        "seed", f"Two requests {seeds} got the same answer.", came, "copies"
                    )
                return
            first_round.setdefault(answer, number)


def is_unlikely(request: Request, answer: Sequence[str], setting: Setting) -> bool:
    """Whether a right server would next to never give this very answer a second time."""
    if request.temperature == 0:
        return False
    log_chance = 0.0
    for step, token in Expected(request, setting).steps(answer):
        if not step.allows(token):
            return False
        log_chance += math.log(step.draw.chance_of_the_best[1])
    # Wrong draws can give an unlikely answer twice, so only the likeliest answer's chance counts.
    return log_chance < _NEVER_BY_CHANCE and len(set(answer)) > 1
