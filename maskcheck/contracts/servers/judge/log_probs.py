"""Whether the log-probs that came with an answer are the oracle's, and those of its tokens."""

import math
from collections.abc import Sequence

from maskcheck.contracts.servers.case import Request
from maskcheck.contracts.servers.judge.draws import IGNORED
from maskcheck.contracts.servers.judge.expected import Expected, Setting, Step
from maskcheck.contracts.servers.reply import Score, quoted
from maskcheck.kit import Fault, Judgement, Tested

_STANDS_FOR_ZERO = -100.0
"""JSON has no -inf, and float32 has no smaller probability. Servers send -9999 and the like."""


def judge_log_probs(
    request: Request, tokens: Sequence[str], scores: Sequence[Score], setting: Setting
) -> Judgement:
    if tokens and not scores:
        yield Fault("log-probs", "The request was accepted, and no log-probs came.", kind=IGNORED)
        return
    scored = [score.token for score in scores]
    if scored != list(tokens):
        details = (f"expected: {quoted(tokens)}", f"came: {quoted(scored)}")
        yield Fault(
            "log-probs", "The log-probs are of other tokens than the text.", details, "text"
        )
        return
    stage = setting.conventions["log-probs"]
    if stage != "raw" and request.temperature == 0:
        return  # Servers put different numbers in the place of a division by 0.
    yield Tested("log-probs", *(["top-log-probs"] if request.logprobs else []))
    steps = Expected(request, setting).steps(tokens)
    for number, ((step, token), score) in enumerate(zip(steps, scores, strict=False), start=1):
        if not step.allows(token):
            return
        where = f"At token {number}, "
        if wrong := _wrong_value(step, stage, token, score.log_prob):
            yield Fault("log-probs", where + wrong)
            return
        if request.logprobs and (wrong := _wrong_top(request, step, stage, score)):
            yield Fault("top-log-probs", where + wrong, (f"came: {quoted(score.top)}",))
            return


def _right(step: Step, stage: str, token: str) -> tuple[float, float]:
    if token not in step.places:
        return -math.inf, -math.inf
    place = step.places[token]
    if stage == "processed":
        return step.draw.log_prob(place)
    return (step.raw if stage == "raw" else step.draw).unfiltered_log_prob(place)


def _wrong_value(step: Step, stage: str, token: str, came: float) -> str:
    least, most = _right(step, stage, token)
    if least <= came <= most or (came <= _STANDS_FOR_ZERO and least <= _STANDS_FOR_ZERO):
        return ""
    right = (least + most) / 2 if math.isfinite(least) else most
    return f"the log-prob of {quoted(token)} is {came:.7g}, and should be {right:.7g}."


def _wrong_top(request: Request, step: Step, stage: str, score: Score) -> str:
    assert request.logprobs
    listed = [token for token, _ in score.top]
    if len(set(listed)) < len(listed):
        return "a token is listed twice among the top log-probs."
    for token, value in score.top:
        if wrong := _wrong_value(step, stage, token, value):
            return f"among the top ones, {wrong}"
    # Plain completions add the drawn token, where it is not among the best.
    if request.endpoint == "completions" and len(listed) > request.logprobs:
        listed = [token for token in listed if token != score.token]
    if len(listed) > request.logprobs:
        return f"{len(listed)} top log-probs came, and {request.logprobs} were asked for."
    is_full = len(listed) == request.logprobs
    bar = min(_right(step, stage, token)[1] for token in listed) if is_full else _STANDS_FOR_ZERO
    ranked = (step.raw if stage == "raw" else step.draw).ranked
    for token in (step.tokens[place] for place in ranked[: request.logprobs]):
        if token not in dict(score.top) and _right(step, stage, token)[0] > bar:
            return f"the top log-probs lack {quoted(token)}."
    return ""
