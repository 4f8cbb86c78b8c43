"""One verdict for each engine, whichever way its script goes, and the exit status of them all."""

from collections.abc import Iterator
from dataclasses import dataclass

from maskcheck.config import unknown, verdict
from maskcheck.config.engine import Engine, NotLaunched, NotUnderstood, OtherEngine
from maskcheck.config.question import Release
from maskcheck.config.scripts import Found, Reading
from maskcheck.config.verdict import Outcome, Verdict
from maskcheck.errors import CannotCheck, printable

_HEADINGS = {
    Outcome.STARTS: "WILL START",
    Outcome.FAILS: "WILL NOT START",
    Outcome.NOT_UNDERSTOOD: "NOT JUDGED",
    Outcome.OTHER_ENGINE: "NOT JUDGED",
    Outcome.NOT_LAUNCHED: "NOT LAUNCHED",
}
_JUDGED = (Outcome.STARTS, Outcome.FAILS)


@dataclass(frozen=True)
class _Entry:
    name: str
    line: str
    verdict: Verdict
    advice: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.name} ({self.line})" if self.line else self.name

    def text(self) -> str:
        outcome, (first, *rest) = self.verdict.outcome, self.verdict.lines
        heading = f"{_HEADINGS[outcome]}  {self.title}"
        if outcome is Outcome.NOT_LAUNCHED:
            lines = [f"{heading}: {first}."]
        else:
            lines = [heading, first if outcome in _JUDGED else f"  Reason: {first}.", *rest]
        lines += [f"  {line}" for line in self.advice]
        return "\n".join(printable(unknown.shown(line)) for line in lines)


def show(found: list[Found], vllm: Release, *, merged: bool) -> int:
    entries = [entry for each in found for entry in _entries(each, vllm, merged)]
    outcomes = {entry.verdict.outcome for entry in entries}
    is_judged = not outcomes.isdisjoint(_JUDGED)
    if is_judged or any(len(entry.verdict.lines) > 1 for entry in entries):
        print("\n\n".join(dict.fromkeys(entry.text() for entry in entries)))
    if not is_judged:
        launched = [each for each in entries if each.verdict.outcome is not Outcome.NOT_LAUNCHED]
        reasons = dict.fromkeys(map(_reason, launched or entries))
        advice = dict.fromkeys(each.advice for each in entries)
        lines = [*reasons, *(line for each in advice for line in each)]
        raise CannotCheck(unknown.shown("\n".join(lines)))
    if Outcome.FAILS in outcomes:
        return 1
    return 2 if Outcome.NOT_UNDERSTOOD in outcomes else 0


def _reason(entry: _Entry) -> str:
    reason = entry.verdict.lines[0]
    if reason.startswith(entry.name):
        return f"{entry.line}: {reason}" if entry.line else reason
    return f"{entry.title}: {reason}"


def _entries(found: Found, vllm: Release, merged: bool) -> Iterator[_Entry]:
    verdicts = [
        {engine.name: _verdict(engine, vllm, merged) for engine in reading.engines}
        for reading in found.readings
    ]
    for name in dict.fromkeys(name for by_name in verdicts for name in by_name):
        agreed = _agreed([by_name.get(name) for by_name in verdicts], found.readings)
        # verl keeps the reward model's older keys beside the new ones, and nearly always unset.
        is_noise = name == "reward_model.rollout" and agreed.outcome is Outcome.NOT_LAUNCHED
        if not is_noise or len(verdicts[0]) == 1:
            is_in_doubt = agreed.outcome is Outcome.NOT_UNDERSTOOD
            yield _Entry(name, found.line, agreed, found.advice if is_in_doubt else ())


def _verdict(engine: Engine, vllm: Release, merged: bool) -> Verdict:
    match engine:
        case NotUnderstood():
            return Verdict(Outcome.NOT_UNDERSTOOD, [engine.reason])
        case NotLaunched():
            return Verdict(Outcome.NOT_LAUNCHED, [engine.reason])
        case OtherEngine():
            lines = verdict.table("Environment", engine.environment.rows())
            lines += verdict.paragraph("Warnings", engine.warnings)
            return Verdict(Outcome.OTHER_ENGINE, [engine.reason, *lines])
    return verdict.explain(engine, vllm, merged=merged)


def _agreed(verdicts: list[Verdict | None], readings: list[Reading]) -> Verdict:
    """An engine's verdict on every way through the script. None is a way that lacks the engine."""
    present = [each for each in verdicts if each]
    for each in present:
        if each.outcome is Outcome.NOT_UNDERSTOOD:
            return each
    launched = [each for each in present if each.outcome is not Outcome.NOT_LAUNCHED]
    shown = (launched or present)[0]
    shown_at = verdicts.index(shown)
    for at, other in enumerate(verdicts):
        outcome = other.outcome if other else Outcome.NOT_LAUNCHED
        is_harmless = outcome is Outcome.NOT_LAUNCHED and shown.outcome is not Outcome.FAILS
        if outcome is not shown.outcome and not is_harmless:
            parting = _parting(readings[shown_at], readings[at])
            return Verdict(Outcome.NOT_UNDERSTOOD, [f"the verdict depends on {parting}"])
    differing = [at for at, each in enumerate(verdicts) if each != shown]
    if differing and shown.outcome in _JUDGED:
        parting = _parting(readings[shown_at], readings[differing[0]])
        note = f"The verdict is the same on every way. The details above depend on {parting}."
        return Verdict(shown.outcome, [*shown.lines, *verdict.paragraph("Branches", [note])])
    return shown


def _parting(one: Reading, other: Reading) -> str:
    """The condition at which two ways through a script part."""
    pairs = zip(one.guesses, other.guesses, strict=False)
    return next((a[0] for a, b in pairs if a != b), "a condition in the script")
