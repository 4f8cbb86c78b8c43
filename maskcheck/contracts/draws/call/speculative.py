"""Carries out a case's plan on a verifier."""

import dataclasses
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from maskcheck.batch.call import on_batches
from maskcheck.batch.frequencies import Concordance
from maskcheck.contracts.draws.axes.from_logits import DRAFT_INPUT, INPUT
from maskcheck.contracts.draws.call.outcome import Named, NoTokens, Seen, Verified
from maskcheck.contracts.draws.call.sweep import sweep
from maskcheck.contracts.draws.call.verifier import Numbers, Requests, Verifier
from maskcheck.contracts.draws.case.bins import Bins, bins_of
from maskcheck.contracts.draws.case.speculative import Listed, Sampled, SpeculativeCase
from maskcheck.kit import AUTO, Scope, Target
from maskcheck.oracle.speculative import Tokens, drafts_law

Maker = Callable[[SpeculativeCase, Sequence[Tokens]], Verifier]

_STEADY = 26
"""A target with coins of its own gives two different answers this often each, by chance, at most
once in 2^52."""
_MOST_ANSWERS = 4096
_MOST_PAIRED = 1 << 16
_STEP = 257
"""How far positions move between calls: past any coin that the earlier call may have used."""


def call(target: Target, case: SpeculativeCase, scope: Scope, device: str) -> Any:
    if scope.recognising and AUTO in (INPUT.of(scope), DRAFT_INPUT.of(scope)):
        return Named(_parameter_names(target))
    return _verify(target, case, scope, device)


def _parameter_names(target: Target) -> tuple[str, ...]:
    try:
        return tuple(inspect.signature(getattr(target, "forward", target)).parameters)
    except (TypeError, ValueError):  # A builtin may not say.
        return ()


@on_batches
def _verify(target: Target, case: SpeculativeCase, scope: Scope, device: str) -> Verified:
    from maskcheck.targets.generators import seeded

    made: list[Verifier] = []
    with seeded(case.seed, device) as generator:

        def make(case: SpeculativeCase, menu: Sequence[Tokens]) -> Verifier:
            made.append(Verifier(target, case, menu, scope, device, generator))
            return made[-1]

        try:
            if isinstance(case.plan, Listed):
                verified = _listed(make, case, case.plan, scope)
            elif isinstance(case.plan, Sampled):
                verified = _sampled(make, case, case.plan)
            else:
                verified = sweep(make, case, case.plan)
        except NoTokens as error:
            return Verified(unreadable=str(error))
    return dataclasses.replace(verified, written=made[-1].written or "")


def _listed(make: Maker, case: SpeculativeCase, plan: Listed, scope: Scope) -> Verified:
    listed = plan.requests
    menu = list(dict.fromkeys(request.drafts for request in listed))
    verifier = make(case, menu)
    requests = Requests(
        choices=np.array([menu.index(request.drafts) for request in listed], np.int64),
        turns=np.arange(len(listed)),
        uniforms=np.array([request.uniforms for request in listed], np.float32),
        seeds=np.array([request.seed for request in listed], np.int64),
        positions=np.array([request.position for request in listed], np.int64),
        greedy=np.array([request.greedy for request in listed]),
    )
    answers = verifier.ask(requests)
    seen = tuple(
        Seen(request.drafts, tuple(answer), request=index)
        for index, (request, answer) in enumerate(zip(listed, answers.tolist(), strict=True))
    )
    takes_coins = not scope.keywords.isdisjoint(("uniforms", "seeds"))
    if "isolation" not in scope.properties or len(listed) == 1 or not takes_coins:
        return Verified(seen)
    return _in_other_company(verifier, requests, answers, Verified(seen))


def _in_other_company(
    verifier: Verifier, requests: Requests, answers: Numbers, verified: Verified
) -> Verified:
    """Makes requests again, with the same coins and other neighbours."""
    last = len(answers) - 1
    for how, chosen in (
        ("it is alone in its batch", [last]),
        ("it is alone in its batch", [0]),
        ("the batch is reversed", list(range(last, -1, -1))),
    ):
        again = verifier.ask(requests[chosen])
        changed = np.flatnonzero((again != answers[chosen]).any(axis=1))
        if not changed.size:
            continue
        # The target may toss some coins of its own. Then neither answer would come back each time.
        for _ in range(_STEADY):
            for batch, answer in ((requests, answers), (requests[chosen], again)):
                if not np.array_equal(verifier.ask(batch), answer):
                    return verified
        index = chosen[changed[0]]
        was, now = answers[index].tolist(), again[changed[0]].tolist()
        moved = f"Request {index} gave {was}, but with the same coins it gives {now} when {how}."
        return dataclasses.replace(verified, asked_again=True, moved=moved)
    return dataclasses.replace(verified, asked_again=True)


def _sampled(make: Maker, case: SpeculativeCase, plan: Sampled) -> Verified:
    # The second word keeps these numbers apart from any that the target seeds with the same number.
    rng = np.random.default_rng([case.seed, 0xD4AF7])
    menu: list[Tokens] = []
    choices = np.empty(case.requests, np.int64)
    for turn, count in enumerate(plan.num_drafts):
        distribution = drafts_law(case.draft_model, case.parents[:count])
        own = choices[turn :: len(plan.num_drafts)]
        chances = list(map(float, distribution.values()))
        own[:] = len(menu) + rng.choice(len(distribution), len(own), p=chances)
        menu += distribution
    verifier = make(case, menu)

    def batch(numbers: Numbers) -> Requests:
        return Requests(
            choices=choices[numbers],
            turns=numbers,
            uniforms=rng.random((plan.batch, case.k + 1), np.float32),
            seeds=case.seed + (numbers % plan.batch if plan.same_seeds else numbers),
            positions=plan.position + numbers // plan.batch * (_STEP if plan.same_seeds else 0),
            greedy=np.zeros(plan.batch, bool),
        )

    calls = np.arange(case.requests).reshape(plan.calls, plan.batch)
    bins = bins_of(case.bins, case.vocab, case.tokens) if case.bins else None
    drafts = verifier.draft_tokens[choices]
    drafts = bins.draw(drafts, rng) if bins else drafts
    answers = np.concatenate([verifier.ask(batch(numbers), drafts[numbers]) for numbers in calls])
    if bins:
        if malformed := _malformed(answers, drafts, bins):
            return Verified(malformed=malformed)
        answers = np.where(answers < 0, answers, bins.bin_of[answers.clip(min=0)])
    middle = case.requests // 2 if plan.calls > 1 else case.requests
    halves = slice(middle), slice(middle, None)
    first, second = (_tally(choices[half], answers[half]) for half in halves)
    seen = tuple(
        Seen(menu[choice], answer, (first[choice, answer], second[choice, answer]))
        for choice, answer in sorted(first.keys() | second.keys())
    )
    are_alike = len(plan.num_drafts) == len(case.settings) == 1
    pairs = _pairs([answers[half] for half in halves], plan.batch) if are_alike else ()
    return Verified(seen, pairs=tuple(pairs), fastest=verifier.fastest)


def _malformed(answers: Numbers, drafts: Numbers, bins: Bins) -> str:
    """The faults of layout that would no longer show once tokens have become bins."""
    is_followed = (answers[:, :-1] >= 0) & (answers[:, 1:] >= 0)
    for problem, wrong in (
        (f"the ids end at {len(bins.bin_of) - 1}", answers >= len(bins.bin_of)),
        ("only the last token may be no draft", is_followed & (answers[:, :-1] != drafts)),
    ):
        if wrong.any():
            at = wrong.any(axis=1).argmax()
            given = f"For drafts {drafts[at].tolist()} it returned {answers[at].tolist()}"
            return f"{given}, but {problem}."
    return ""


def _tally(choices: Numbers, answers: Numbers) -> Counter[tuple[int, Tokens]]:
    """How often each answer was given for each tuple of drafts."""
    # Sorting one number for each request is far quicker than sorting rows. With so few distinct
    # rows, a 64-bit hash of them does not collide.
    keys = choices
    for column in answers.T:
        keys = keys * 0x5851F42D4C957F2D + column
    distinct, counts = np.unique(keys, return_counts=True)
    example = np.empty(len(distinct), np.int64)
    example[np.searchsorted(distinct, keys)] = np.arange(len(keys))
    # A valid case has fewer right answers than the limit, so a tally that is cut short has a
    # wrong one in it.
    kept = zip(example[:_MOST_ANSWERS].tolist(), counts.tolist(), strict=False)
    return Counter({(int(choices[at]), tuple(answers[at].tolist())): count for at, count in kept})


def _pairs(halves: list[Numbers], batch: int) -> Iterator[Concordance]:
    """Requests that are near in a batch or in time, compared by their length and last token."""
    halves = [half[:_MOST_PAIRED] for half in halves]
    lengths = [(half >= 0).sum(axis=1) for half in halves]
    lasts = [half[np.arange(len(half)), n - 1] for half, n in zip(halves, lengths, strict=True)]
    for lag in dict.fromkeys((batch, 2 * batch, 1, 2)):
        yield Concordance.of(lengths, lag)
        yield Concordance.of(lasts, lag)
