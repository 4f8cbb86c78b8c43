"""Judges each answer of a verifier, and says in words what is wrong."""

from collections.abc import Iterator, Mapping

from maskcheck.batch.frequencies import dependent
from maskcheck.contracts.draws.axes.speculative import GREEDY
from maskcheck.contracts.draws.call.outcome import Seen, Verified
from maskcheck.contracts.draws.case.speculative import Listed, Sampled, SpeculativeCase
from maskcheck.contracts.draws.judge.lossless import judge_law
from maskcheck.kit import Fault, Judgement, Property, Scope, Tested, impact
from maskcheck.oracle.speculative import ROOT, Tokens

_WASTED = impact.Impact("another speed-up than the rule gives", 0.5)
PROPERTIES = (
    Property("output", "The answer is integer ids of shape [requests, k + 1]."),
    Property("input-unchanged", "No argument but logits is written to.", impact=impact.SIDE_EFFECT),
    Property("layout", "Some of the request's drafts, in order, then exactly one more token."),
    Property(
        "support", "No emitted token has target probability 0.", impact=impact.FORBIDDEN_TOKEN
    ),
    Property("lossless", "The emitted sequence is distributed as the target model's own."),
    Property("acceptance", "Drafts are accepted as often as the rule promises.", impact=_WASTED),
    Property(
        "isolation",
        "A request's result does not depend on its neighbours, or on other calls.",
        impact=impact.UNSTABLE,
    ),
)


def judge(
    case: SpeculativeCase, verified: Verified, scope: Scope, under: Mapping[str, str]
) -> Judgement:
    if verified.unreadable:
        yield Fault("output", verified.unreadable)
        return
    if verified.malformed:
        yield Fault("layout", verified.malformed, kind="not-a-draft")
    if verified.written:
        yield Fault("input-unchanged", verified.written)
    if not verified.seen:  # A sweep that gave up.
        return
    yield Tested("output", "input-unchanged", "layout")
    if verified.asked_again:
        yield Fault("isolation", verified.moved) if verified.moved else Tested("isolation")
    if any(pair.has_power for pair in verified.pairs):
        yield Tested("isolation")
    tied_together = dependent(verified.pairs)
    if tied_together:
        assert isinstance(case.plan, Sampled)
        who = "Nearby requests" if tied_together.lag % case.plan.batch else "Separate calls"
        sentence = f"{who} share their random numbers: their results are not independent."
        yield Fault(
            "isolation",
            sentence,
            (tied_together.show(),),
            "shared-coins",
            impact=impact.WRONG_ANSWER,
        )

    faults: dict[tuple[str, str], Fault] = {}
    for seen in verified.seen:
        fault = (
            _layout_fault(case, seen)
            or _token_fault(case, seen)
            or _sure_draft_fault(case, seen, under["rule"])
        )
        if fault is None:
            yield Tested("support")
            if GREEDY.is_always(scope):
                yield Tested("acceptance")
        elif isinstance(case.plan, Listed):
            yield fault  # Each may be excused on its own.
        else:
            faults.setdefault((fault.property, fault.kind), fault)
    yield from faults.values()
    # Answers that are impossible, or dependent, are no evidence about a distribution.
    if not (faults or tied_together or isinstance(case.plan, Listed)):
        yield from judge_law(case, verified, under["rule"])


def _fault(case: SpeculativeCase, seen: Seen, name: str, kind: str, problem: str) -> Fault:
    given = f"For drafts {case.as_ids(seen.drafts)} it returned {list(seen.answer)}"
    if case.bins:
        given += " (each token is given as its bin)"
    if isinstance(case.plan, Sampled):
        given += f", in {sum(seen.counts):,} of {case.requests:,} requests"
    elif seen.request is not None and case.requests > 1:
        given = f"Request {seen.request}: f{given[1:]}"
    return Fault(name, f"{given}, but {problem}.", kind=kind, row=seen.request)


def _child(case: SpeculativeCase, drafts: Tokens, node: int, token: int) -> int | None:
    """The draft below `node` that is this token."""
    for slot, draft in enumerate(case.as_ids(drafts)):
        if case.parents[slot] == node and draft == token:
            return slot
    return None


def _layout_fault(case: SpeculativeCase, seen: Seen) -> Fault | None:
    emitted = seen.emitted
    if not emitted:
        return _fault(case, seen, "layout", "empty", "every request must get a token")
    if set(seen.answer[len(emitted) :]) - {-1}:
        return _fault(case, seen, "layout", "padding", "only -1 may follow the last token")
    for token in emitted:
        if not 0 <= token < case.vocab:
            return _fault(case, seen, "layout", "out-of-range", f"{token} is no token")
    node = ROOT
    for place, token in enumerate(emitted[:-1]):
        child = _child(case, seen.drafts, node, token)
        if child is None:
            problem = f"token {token}, at place {place}, is neither a draft there nor the last"
            return _fault(case, seen, "layout", "not-a-draft", problem)
        node = child
    return None


def _token_fault(case: SpeculativeCase, seen: Seen) -> Fault | None:
    """For an answer with the right layout."""
    plan, ids, prefix = case.plan, case.token_ids, list[int]()
    greedy = isinstance(plan, Listed) and plan.requests[seen.request or 0].greedy
    for place, token in enumerate(seen.emitted):
        row, is_last = case.target_model.after(prefix), place == len(seen.emitted) - 1
        if token not in ids or not row[ids.index(token)]:
            what, kind = ("final token", "final") if is_last else ("accepted draft", "accepted")
            problem = f"the {what} {token}, at place {place}, has target probability 0"
            return _fault(case, seen, "support", kind, problem)
        prefix.append(ids.index(token))
        if greedy and row[prefix[-1]] < max(row):
            problem = f"the request is greedy, and token {token} at place {place} is no maximum"
            return _fault(case, seen, "support", "greedy", problem)
    if greedy:
        node: int | None = ROOT
        for token in seen.emitted:
            node = None if node is None else _child(case, seen.drafts, node, token)
        if node is not None:
            problem = "the request is greedy, and its last token is a draft that it should accept"
            return _fault(case, seen, "acceptance", "greedy", problem)
    return None


def _sure_draft_fault(case: SpeculativeCase, seen: Seen, rule: str) -> Fault | None:
    """Both rules that divide by q accept a lone draft with p above q, whatever the coins."""
    if rule == "target-only" or not isinstance(case.plan, Listed) or len(seen.emitted) > 1:
        return None
    if not case.is_rare_and_sure(case.plan.requests[seen.request or 0]):
        return None
    problem = "the target gives the draft more probability than the draft model, so it must pass"
    return _fault(case, seen, "acceptance", "rare-draft", problem)


def tags(case: SpeculativeCase, verified: Verified) -> Iterator[str]:
    plan = case.plan
    for tag, reached in (
        ("exact-distribution", verified.exact),
        ("sampled-distribution", isinstance(plan, Sampled)),
        ("tree", case.is_tree),
        ("no-draft-probs", not case.with_probs),
        ("ragged", case.is_padded),
        ("greedy", case.has_greedy),
        ("views", case.views),
        ("sampling-parameters", bool(case.sampling)),
        ("real-vocabulary", case.vocab >= 32_000),
    ):
        if reached:
            yield tag
