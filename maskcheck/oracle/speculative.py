"""What speculative verification must emit, and how much it must accept, in exact arithmetic.

Drafts form a tree: `parents[i]` is the draft that draft i follows, or `ROOT`. A chain is the tree
in which each draft follows the one before. Siblings are drawn in order, without replacement.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

ROOT = -1
_SWITCHING = {"token-then-block": ("token", "block"), "block-then-token": ("block", "token")}
RULES = ("token", "block", "target-only", *_SWITCHING)
SHORT_CHAIN, LONG_CHAIN = 2, 6
"""A verifier that changes its rule with the number of drafts does so between these two."""

Row = tuple[Fraction, ...]
Tokens = tuple[int, ...]


def _normalised(weights: Sequence[Fraction]) -> Row:
    total = sum(weights)
    return tuple(weight / total for weight in weights)


def next_state(state: int, token: int, states: int) -> int:
    """Every token so far moves the state, so a row read at the wrong place is another row."""
    return (state + token + 1) % states


@dataclass(frozen=True)
class Model:
    """A tiny autoregressive model, with a row of probabilities for each state. It starts in 0."""

    table: Sequence[Sequence[float]]

    @cached_property
    def _rows(self) -> list[Row]:
        return [_normalised([Fraction(value) for value in row]) for row in self.table]

    def state(self, prefix: Sequence[int]) -> int:
        state = 0
        for token in prefix:
            state = next_state(state, token, len(self.table))
        return state

    def after(self, prefix: Sequence[int]) -> Row:
        return self._rows[self.state(prefix)]

    def law(self, length: int) -> dict[Tokens, Fraction]:
        """The probability of every sequence of that length, in lexicographic order."""
        law: dict[Tokens, Fraction] = {(): Fraction(1)}
        for _ in range(length):
            pairs = product(law.items(), range(len(self.table[0])))
            law = {(*seen, x): chance * self.after(seen)[x] for (seen, chance), x in pairs}
        return law


def chain(length: int) -> Tokens:
    return tuple(range(ROOT, length - 1))


def path(parents: Sequence[int], drafts: Sequence[int], node: int) -> Tokens:
    """The tokens from the root down to a draft, with its own."""
    return () if node == ROOT else (*path(parents, drafts, parents[node]), drafts[node])


def proposal(draft: Model, parents: Sequence[int], earlier: Sequence[int]) -> Row:
    """The row from which the draft after the `earlier` ones is drawn."""
    parent = parents[len(earlier)]
    taken = {token for node, token in enumerate(earlier) if parents[node] == parent}
    row = draft.after(path(parents, earlier, parent))
    return _normalised([Fraction(0) if x in taken else q for x, q in enumerate(row)])


def drafts_law(draft: Model, parents: Sequence[int]) -> dict[Tokens, Fraction]:
    """Every tuple of drafts that can be proposed, with its probability."""
    law: dict[Tokens, Fraction] = {(): Fraction(1)}
    for _ in parents:
        law = {
            (*earlier, token): chance * q
            for earlier, chance in law.items()
            for token, q in enumerate(proposal(draft, parents, earlier))
            if q
        }
    return law


def _excess(p: Row, q: Row, scale: Fraction = Fraction(1)) -> list[Fraction]:
    return [max(scale * mine - theirs, Fraction(0)) for mine, theirs in zip(p, q, strict=True)]


def residual_mass(target: Model, draft: Model, prefix: Sequence[int]) -> Fraction:
    """The mass of max(p - q, 0) after a prefix, which is also the chance of a rejection there."""
    return sum(_excess(target.after(prefix), draft.after(prefix)), Fraction(0))


def _by_token(
    target: Model, told: Sequence[Row], parents: Sequence[int], drafts: Tokens, node: int
) -> Iterator[tuple[int, Fraction]]:
    """Each draft below `node`, with the chance that it is accepted once `node` is.

    Children are tried in order. Each passes with probability min(1, p / q), and a rejection
    leaves max(p - q, 0), normalised, as the p of the next.
    """
    p, untaken = target.after(path(parents, drafts, node)), Fraction(1)
    for child in (child for child, parent in enumerate(parents) if parent == node):
        q, token = told[child], drafts[child]
        passes = min(Fraction(1), p[token] / q[token])
        yield child, untaken * passes
        for below, chance in _by_token(target, told, parents, drafts, child):
            yield below, untaken * passes * chance
        if passes == 1:
            return
        p, untaken = _normalised(_excess(p, q)), untaken * (1 - passes)


def _by_block(target: Model, told: Sequence[Row], drafts: Tokens) -> list[tuple[int, Fraction]]:
    """The same for a chain under block verification: each prefix is tried, and the longest that
    passes is accepted."""
    ratio, passing = Fraction(1), []
    for node, token in enumerate(drafts):
        ratio = min(Fraction(1), ratio * target.after(drafts[:node])[token] / told[node][token])
        if node == len(drafts) - 1 or ratio == 1:
            passing.append(ratio)
        else:
            left = sum(_excess(target.after(drafts[: node + 1]), told[node + 1], ratio))
            passing.append(left / (left + 1 - ratio))
    accepted, none_passes = [], Fraction(1)
    for node in reversed(range(len(drafts))):
        none_passes *= 1 - passing[node]
        accepted.append((node, 1 - none_passes))
    return accepted


def rules_at(rule: str, drafts: int, slots: int) -> tuple[str, ...]:
    """The plain rules that a request may be verified by. A verifier that switches may go by the
    request's own number of drafts, or by the batch's."""
    if rule not in _SWITCHING:
        return (rule,)
    short, long = _SWITCHING[rule]
    if slots <= SHORT_CHAIN:
        return (short,)
    return (long,) if drafts >= LONG_CHAIN else (short, long)


def acceptance(
    target: Model, draft: Model, parents: Sequence[int], rule: str, *, with_probs: bool = True
) -> list[Fraction]:
    """Entry n is the probability that more than n drafts are accepted, over drafts and coins."""
    vocab, more_than = len(target.table[0]), [Fraction(0)] * len(parents)
    for drafts, proposed in drafts_law(draft, parents).items():
        if with_probs and rule != "target-only":
            told = [proposal(draft, parents, drafts[:node]) for node in range(len(drafts))]
        else:  # A verifier that does not use q treats each draft as certain.
            told = [tuple(Fraction(x == token) for x in range(vocab)) for token in drafts]
        # Block verification is defined for chains. In a tree, it is taken as the token rule.
        if rule == "block" and tuple(parents) == chain(len(parents)):
            accepted = _by_block(target, told, drafts)
        else:
            accepted = list(_by_token(target, told, parents, drafts, ROOT))
        for node, chance in accepted:
            more_than[len(path(parents, drafts, node)) - 1] += proposed * chance
    return more_than


def slack(vocab: int, drafts: int) -> float:
    """How far float32 rounding can move the probability of any set of outputs.

    Each step sums the row once. It may also go through logarithms and back, which costs 2^-24
    for each nat: 128 covers a ratio of two probabilities as small as 1e-9, three times over.
    """
    return (drafts + 1) * (vocab + 128) * 2.0**-24
