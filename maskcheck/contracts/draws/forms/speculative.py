"""Recognises the form of a verifier, and how many requests it has time for."""

import dataclasses
from collections.abc import Iterator

from maskcheck.batch.recognition import Recogniser, judged_by, with_settled
from maskcheck.contracts.draws.axes.effort import WIDE_DRAWS
from maskcheck.contracts.draws.axes.from_logits import (
    DRAFT_INPUT,
    INPUT,
    LOGITS,
    PASSING,
    PER_ROW,
    PROBABILITIES,
    SCALAR,
    Drafted,
)
from maskcheck.contracts.draws.axes.power import POWER, TIMED_CALLS
from maskcheck.contracts.draws.axes.speculative import AXES, DRAFTS, GREEDY, PADDING
from maskcheck.contracts.draws.call.outcome import Named, Verified
from maskcheck.contracts.draws.case.limits import REAL_WIDTH
from maskcheck.contracts.draws.case.speculative import (
    KEYWORDS,
    Listed,
    Request,
    Sampled,
    SpeculativeCase,
)
from maskcheck.contracts.draws.conventions import on_two_drafts
from maskcheck.contracts.draws.judge.speculative import judge
from maskcheck.contracts.masks.case import PARAMETERS
from maskcheck.kit import AUTO, Ask, CannotCheck, Recognised, Scope
from maskcheck.oracle.speculative import Tokens, chain


def _requests_of(drafts: Tokens) -> SpeculativeCase:
    """Token 0 is sure to pass, and token 1 to be rejected. The batch, the slots and the vocabulary
    differ in size, so no tensor broadcasts by chance."""
    plan = Listed((Request(drafts, (0.5,) * 3),) * 5)
    return SpeculativeCase(((1.0, 0.0, 0.0, 0.0),), ((0.5, 0.5, 0.0, 0.0),), chain(2), plan)


_PLAIN = _requests_of((0, 1))
_ARRAYS_AND_PART = Recogniser(AXES, lambda scope: [_PLAIN], judged_by(judge, {"rule": "token"}))


def recognise_verifier(ask: Ask, scope: Scope) -> Recognised:
    """Each step is tried in the form that the earlier ones found."""
    found = with_settled(Recognised(), _by_its_names(ask, scope), AXES)

    def so_far() -> Scope:
        return dataclasses.replace(scope, domain={**scope.domain, **found.domain})

    unused = tuple(_unused_keywords(so_far()))
    called = _ARRAYS_AND_PART(ask, so_far())
    sentences = (*found.sentences, *called.sentences, *unused)
    found = Recognised({**found.domain, **called.domain}, sentences)
    for settle in (_passing, _padding, _effort):
        found = with_settled(found, settle(ask, so_far()), AXES)
    return found


def _verified(ask: Ask, case: SpeculativeCase, scope: Scope) -> Verified | None:
    """None if the call did not return."""
    fitted = AXES.fit(case, scope)
    return ask(fitted, scope) if fitted else None


def _by_its_names(ask: Ask, scope: Scope) -> dict[str, str]:
    """No answer could settle these: to take a softmax of probabilities may as well be a bug."""
    named = ask(_PLAIN, dataclasses.replace(scope, recognising=True))
    names = [name.lower() for name in named.parameters] if isinstance(named, Named) else []
    target, draft, *others = *names, "", ""
    takes_parameters = not set(PARAMETERS).isdisjoint(others)
    from_logits = "logit" in target or (takes_parameters and "prob" not in target and target != "p")
    drafted = Drafted.PROBABILITIES
    if "log" in draft:
        drafted = Drafted.LOG_PROBS if "logp" in draft.replace("_", "") else Drafted.LOGITS
    settled = {INPUT: LOGITS if from_logits else PROBABILITIES, DRAFT_INPUT: drafted.value}
    return {axis.key: value for axis, value in settled.items() if axis.of(scope) == AUTO}


def _unused_keywords(scope: Scope) -> Iterator[str]:
    """A sentence for each keyword that no case will put to use."""
    for axis, value, keyword, requests, gets_them in (
        (DRAFTS, "tree", "parents", "trees", DRAFTS.may_branch(scope)),
        (GREEDY, "mixed", "greedy", "greedy requests", GREEDY.is_mixed(scope)),
    ):
        flag = f"--domain {axis.key}={value}"
        if axis.of(scope) == value and keyword not in scope.keywords:
            raise CannotCheck(f"{flag} needs a target that takes {keyword}=")
        if axis.of(scope) == axis.default and keyword in scope.keywords and not gets_them:
            yield f"it takes {keyword}=, but gets {requests} only with {flag}"
    if _withheld(scope):
        yield f"it takes {_withheld(scope)}, but gets none unless {_FROM_LOGITS}"


_FROM_LOGITS = f"it starts from logits (--domain {INPUT.key}={LOGITS})"


def _withheld(scope: Scope) -> str:
    """The sampling parameters that it takes, and that have no meaning for probabilities."""
    if scope.keywords >= set(KEYWORDS):  # They only go to its `**kwargs`.
        return ""
    given = INPUT.parameters(scope)
    return ", ".join(name for name in PARAMETERS if name in scope.keywords and name not in given)


def _passing(ask: Ask, scope: Scope) -> dict[str, str]:
    if _withheld(scope) and not _verified(ask, _PLAIN, scope):
        raise CannotCheck(
            f"the target gave no answer without {_withheld(scope)}, which it gets only if "
            f"{_FROM_LOGITS}.\nIf it takes probabilities, check a wrapper that has no such keyword."
        )
    if PASSING.of(scope) != AUTO or not INPUT.parameters(scope):
        return {}
    ways = (way for way in (PER_ROW, SCALAR) if _verified(ask, _PLAIN, PASSING.at(way, scope)))
    return {PASSING.key: next(ways, PER_ROW)}


def _padding(ask: Ask, scope: Scope) -> dict[str, str]:
    """Code that stops at any -1 can only be meant for k drafts. Code that answers is judged."""
    if PADDING.of(scope) != AUTO:
        return {}
    padded = PADDING.at("any", scope)
    refuses = (
        "num_drafts" not in scope.keywords
        and _verified(ask, _PLAIN, scope) is not None
        and not any(_verified(ask, _requests_of((first,)), padded) for first in (0, 1))
    )
    return {PADDING.key: "none" if refuses else "any"}


def _effort(ask: Ask, scope: Scope) -> dict[str, str]:
    """A pinned power pins the number of requests at a real vocabulary too."""
    if POWER.of(scope) != AUTO or GREEDY.is_always(scope):
        return {}

    def seconds_for(batch: int) -> float | None:
        verified = _verified(ask, on_two_drafts(Sampled((2,), batch, TIMED_CALLS)), scope)
        return verified.fastest.elapsed if verified and verified.fastest else None

    # With uniforms, the distribution is worked out exactly, from few requests.
    needs_draws = "lossless" in scope.properties and "uniforms" not in scope.keywords
    needed_for = "that it is lossless (unless it takes uniforms=)" if needs_draws else ""
    settled = {POWER.key: POWER.affordable(seconds_for, needed_for, scope)}
    scope = POWER.at(settled[POWER.key], scope)
    if WIDE_DRAWS.of(scope) == AUTO and not POWER.is_none(scope) and scope.has_time_to_tune:
        timed = on_two_drafts(Sampled((2,), 1, TIMED_CALLS)).but(width=REAL_WIDTH, bins="ranks")
        verified = _verified(ask, timed, scope)
        if verified and verified.fastest:
            settled[WIDE_DRAWS.key] = WIDE_DRAWS.affordable(verified.fastest.working, scope)
    return settled
