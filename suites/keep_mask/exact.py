"""A second keep-mask oracle, for small rows, built differently from the first.

It sorts nothing and models no rounding. It tries every subset of the tokens against the contract's
wording, in 60-digit arithmetic, and returns the masks themselves.
"""

import itertools
import math
from decimal import Decimal, localcontext


def _subsets(tokens):
    sizes = range(1, len(tokens) + 1)
    return (frozenset(c) for size in sizes for c in itertools.combinations(tokens, size))


def _leading(tokens, logits):
    """The subsets in which no token left out beats one that is in."""
    for chosen in _subsets(tokens):
        lowest = min(logits[t] for t in chosen)
        if all(logits[t] <= lowest for t in tokens - chosen):
            yield chosen


def _with_ties(chosen, tokens, logits, ties):
    lowest = min(logits[t] for t in chosen)
    return chosen if ties == "split" else frozenset(t for t in tokens if logits[t] >= lowest)


def _top_k(tokens, logits, k, ties):
    if k is None or not 0 < k < len(tokens):
        return {tokens}
    return {_with_ties(c, tokens, logits, ties) for c in _leading(tokens, logits) if len(c) == k}


def _top_p(tokens, logits, weights, p, ties):
    if p is None or p >= 1:
        return {tokens}
    goal, found = Decimal(p) * sum(weights[t] for t in tokens), set()
    for chosen in _leading(tokens, logits):
        held = [weights[t] for t in chosen]
        if sum(held) >= goal and (len(held) == 1 or sum(held) - min(held) < goal):
            found.add(_with_ties(chosen, tokens, logits, ties))
    return found


def right_masks(logits, params, conventions):
    """Every right set of kept tokens."""
    finite = frozenset(t for t, x in enumerate(logits) if x > -math.inf)
    top = max(logits)
    if params.temperature == 0 and conventions.greedy == "unfiltered":
        return {finite}
    if params.temperature == 0 and conventions.greedy == "argmax":
        best = frozenset(t for t in finite if logits[t] == top)
        return {best, *(frozenset([t]) for t in best)}
    with localcontext() as context:
        context.prec, context.Emin = 60, -(10**17)
        scale = Decimal(params.temperature or 1) if conventions.temperature == "first" else 1
        weights = {t: ((Decimal(logits[t]) - Decimal(top)) / scale).exp() for t in finite}
        likely = frozenset(t for t in finite if weights[t] >= Decimal(params.min_p or 0))

        def top_k(tokens):
            return _top_k(tokens, logits, params.top_k, conventions.top_k_ties)

        def top_p(tokens):
            return _top_p(tokens, logits, weights, params.top_p, conventions.top_p_ties)

        if conventions.order == "sequential":
            return {b & likely for a in top_k(finite) for b in top_p(a)}
        if conventions.order == "min-p-first":
            return {b for a in top_k(likely) for b in top_p(a)}
        # Both filters cut one ranking, so one of the two sets holds the other.
        return {a & b & likely for a in top_k(finite) for b in top_p(finite) if a <= b or b <= a}
