"""Compares the distribution of a verifier's answers with the target model's, and with the rule.

An answer is shorter than k + 1 tokens unless every draft is accepted. Decoding would go on from
there, so the target model fills in the rest. Verification is lossless if the filled sequences are
distributed as the target model's own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from maskcheck.batch.frequencies import (
    MOST_IN_SUBSETS,
    Frequency,
    FrequencyPicture,
    detectable,
    rejected,
    subsets,
)
from maskcheck.contracts.draws.call.outcome import Seen, Verified
from maskcheck.contracts.draws.call.sweep import most_answers
from maskcheck.contracts.draws.case.speculative import Sampled, SpeculativeCase, Swept
from maskcheck.contracts.draws.judge.distribution import USEFUL_POWER
from maskcheck.contracts.draws.judge.power import at_batch_size, at_width
from maskcheck.kit import Fault, Judgement, Power, Tested
from maskcheck.oracle import speculative as oracle

Floats = NDArray[np.float64]

_MOST_LINES = 16


@dataclass(frozen=True)
class _Evidence:
    """How the answers fell into some categories, and how they should."""

    labels: Sequence[str]
    expected: Floats
    seen: Floats
    """`[2, categories]` counts in the two halves; or `[1, categories]` exact probabilities."""
    slack: float

    @property
    def exact(self) -> bool:
        return len(self.seen) == 1

    @property
    def detectable(self) -> float:
        return 2 * self.slack + (0 if self.exact else detectable(int(self.seen.sum(axis=1).min())))

    def frequency(self, label: str, members: NDArray[np.bool_], wrong: bool) -> Frequency:
        expected = float(self.expected @ members)
        share = float((self.seen @ members).sum() / self.seen.sum())
        least, most = max(0, expected - self.slack), min(1, expected + self.slack)
        return Frequency(label, share, least, most, wrong)

    def first_wrong(self, sets: NDArray[np.bool_]) -> int | None:
        """The first set of categories whose probability is wrong."""
        expected, seen = sets @ self.expected, self.seen @ sets.T
        if self.exact:
            found = np.flatnonzero(abs(seen[0] - expected) > self.slack).tolist()
        else:
            least, most = (np.clip(expected + by, 0, 1) for by in (-self.slack, self.slack))
            halves = self.seen.sum(axis=1, keepdims=True).astype(np.int64)
            found = rejected(seen.astype(np.int64), halves, least, most)
        return min(found, default=None)

    def fault(self, name: str, count: int, event: str, members: NDArray[np.bool_]) -> Fault:
        whole = self.frequency(event, members, wrong=True)
        if self.exact:
            how = "Worked out exactly, from the thresholds of its coins."
        else:
            how = f"Seen in half of {int(self.seen.sum()):,} requests, and confirmed in the rest."
        alone = np.eye(len(self.labels), dtype=bool)
        lines = [
            self.frequency(label, alone[index], wrong=bool(members[index]))
            for index, label in enumerate(self.labels)
        ]
        if len(lines) > _MOST_LINES:
            lines = [line for line in lines if line.wrong][:_MOST_LINES]
        return Fault(
            name,
            f"With {count} draft{'s' * (count != 1)}, {event} with probability {whole.drawn:.5g}, "
            f"but it should be {whole.expected()}.",
            (how,),
            picture=FrequencyPicture(tuple(lines), how),
        )


def judge_law(case: SpeculativeCase, verified: Verified, rule: str) -> Judgement:
    """For answers that each have the right layout, and only possible tokens."""
    chance = np.random.default_rng([case.seed, 0xF111])
    for count in sorted(case.num_drafts):
        seen = [one for one in verified.seen if len(one.drafts) == count]
        slack = oracle.slack(case.vocab if case.bins else case.tokens, count)
        if isinstance(case.plan, Swept):
            # Each threshold between two answers is known to within one cell.
            slack += most_answers(case) * 2.0**-case.plan.bits
            law = oracle.drafts_law(case.draft_model, case.parents[:count])
            weights = np.array([[one.chance * float(law[one.drafts]) for one in seen]])
        elif seen and isinstance(case.plan, Sampled) and case.plan.calls > 1:
            weights = np.transpose([one.counts for one in seen]).astype(np.float64)
        else:
            continue
        yield from _lossless(case, count, _filled(case, count, seen, weights, slack, chance))
        # Without q, a draft passes with its own probability, which its bin does not tell.
        if count and not (case.bins and (rule == "target-only" or not case.with_probs)):
            by_rule = [
                list(_acceptance(count, _accepted(case, count, seen, weights, slack, one)))
                for one in oracle.rules_at(rule, count, case.k)
            ]
            yield from min(by_rule, key=lambda said: any(isinstance(x, Fault) for x in said))


def _filled(
    case: SpeculativeCase,
    count: int,
    seen: Sequence[Seen],
    weights: Floats,
    slack: float,
    chance: np.random.Generator,
) -> _Evidence:
    law = case.target_model.law(count + 1)
    expected = np.array([float(p) for p in law.values()])
    filled, ids = np.zeros((len(weights), len(law))), case.token_ids
    for one, weight in zip(seen, weights.T, strict=True):
        # The sequences are in lexicographic order, so those that start alike are side by side.
        start, size = 0, len(law)
        for token in one.emitted:
            size //= case.tokens
            start += ids.index(token) * size
        rest = expected[start : start + size] / expected[start : start + size].sum()
        # Counts are filled in at random, so that they stay binomial.
        exact = len(weights) == 1
        shares = weight * rest if exact else chance.multinomial(weight.astype(np.int64), rest)
        filled[:, start : start + size] += shares
    labels = [str(case.as_ids(sequence)) for sequence in law]
    return _Evidence(labels, expected, filled, slack)


def _events(case: SpeculativeCase, length: int) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Sets of sequences, the plainest first."""
    sequences = np.array(list(product(range(case.tokens), repeat=length)))
    for place, token in product(range(length), range(case.tokens)):
        event = f"place {place} holds {case.unit} {case.token_ids[token]}"
        yield event, sequences[:, place] == token
    for size in range(2, length + 1):
        for prefix in product(range(case.tokens), repeat=size):
            starts_so = (sequences[:, :size] == prefix).all(axis=1)
            yield f"the output starts with {case.as_ids(prefix)}", starts_so


def _lossless(case: SpeculativeCase, count: int, evidence: _Evidence) -> Judgement:
    events, sets = zip(*_events(case, count + 1), strict=True)
    if (wrong := evidence.first_wrong(np.array(sets))) is not None:
        yield evidence.fault("lossless", count, events[wrong], sets[wrong])
        return
    # Any distortion in total variation shows whole on one set of sequences.
    if evidence.exact:
        any_set = (evidence.seen > evidence.expected).reshape(1, -1)
    elif len(evidence.labels) <= MOST_IN_SUBSETS:
        any_set = subsets(len(evidence.labels))
    else:
        return
    if (wrong := evidence.first_wrong(any_set)) is not None:
        names = ", ".join(np.array(evidence.labels)[any_set[wrong]][:6])
        more = ", ..." if any_set[wrong].sum() > 6 else ""
        yield evidence.fault(
            "lossless", count, f"the output is among {names}{more}", any_set[wrong]
        )
    elif count:
        yield from _power(case, evidence)


def _power(case: SpeculativeCase, evidence: _Evidence) -> Judgement:
    if case.bins:
        yield from at_width("lossless", evidence.detectable, case.vocab)
        return
    if isinstance(case.plan, Sampled):
        yield from at_batch_size("lossless", evidence.detectable, case.plan.batch)
    if evidence.detectable <= USEFUL_POWER:
        requests = int(evidence.seen.sum())
        where = "worked out exactly" if evidence.exact else f"that got {requests:,} requests"
        sentence = (
            f"lossless would have caught a distortion of {evidence.detectable:.2g} in total "
            f"variation, on the models of up to 4 tokens {where}"
        )
        yield Tested("lossless", power=Power(evidence.detectable, sentence))


def _accepted(
    case: SpeculativeCase,
    count: int,
    seen: Sequence[Seen],
    weights: Floats,
    slack: float,
    rule: str,
) -> _Evidence:
    models, parents = (case.target_model, case.draft_model), case.parents[:count]
    more_than = oracle.acceptance(*models, parents, rule, with_probs=case.with_probs)
    expected = -np.diff([1.0, *map(float, more_than), 0.0])
    accepted = [len(one.emitted) - 1 for one in seen]
    counted = np.array([np.bincount(accepted, half, count + 1) for half in weights], np.float64)
    return _Evidence([f"{n} accepted" for n in range(count + 1)], expected, counted, slack)


def _acceptance(count: int, evidence: _Evidence) -> Judgement:
    at_least = np.triu(np.ones((count + 1, count + 1), bool))[1:]
    if (wrong := evidence.first_wrong(at_least)) is not None:
        event = f"it accepts at least {wrong + 1}"
        yield evidence.fault("acceptance", count, event, at_least[wrong])
    elif evidence.detectable <= USEFUL_POWER:
        yield Tested("acceptance")
