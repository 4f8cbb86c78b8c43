"""The domain keys of log-probs and entropy: the shared axes that they list, and their own."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from maskcheck.batch.axes import (
    ARRAYS,
    CALLS,
    DTYPE,
    OFFSETS,
    PART,
    ROWS,
    Parameters,
    Precision,
    Shape,
    Temperature,
    Values,
)
from maskcheck.batch.axes.labels import IGNORED_LABEL, IGNORED_LABELS
from maskcheck.batch.axes.layout import Layout
from maskcheck.batch.axes.shape import SequenceShapes
from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import Logits
from maskcheck.batch.manner import VIEWS
from maskcheck.contracts.log_probs.case import MAX_SCALED, MIN_TEMPERATURE, Keep, Kind, SoftmaxCase
from maskcheck.contracts.log_probs.filters import FILTERS
from maskcheck.kit import AUTO, Allowance, Fault, Form, Scope, Target
from maskcheck.ranks.shards import Sharding, group_without_padding


class GradientLayout(Layout):
    """Autograd lays out the upstream gradient, so `strided-logits` keeps that of a sum."""

    def variants(self, case: Any, scope: Scope) -> Iterator[Any]:
        yield from super().variants(case, scope)
        if self.has_gaps(scope):
            yield case.but(summed=True)

    def hints(self, scope: Scope) -> Iterator[Hint]:
        def may_explain(case: SoftmaxCase, fault: Fault) -> bool:
            return fault.property == "gradient" and (case.summed or case.manner == VIEWS)

        yield from super().hints(scope)
        words = "the upstream gradient is contiguous, which it is not after .sum() or .mean()"
        yield Allowance(words, self.key, "contiguous", may_explain)


class KeepMask(Axis):
    key = "keep-mask"
    values = (("optional", "keep_mask may be None"), ("required", ""))

    def fit(self, case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        if "keep_mask" not in scope.keywords and case.keep is not None:
            return case.but(keep=None) if case.mask.all() else None
        if "keep_mask" in scope.keywords and case.keep is None and self.of(scope) == "required":
            return case.but(keep=(Keep(),) * case.distinct)
        return case

    def hints(self, scope: Scope) -> Iterator[Form[SoftmaxCase]]:
        if "keep_mask" in scope.keywords:
            yield Form("keep_mask=None", self.key, ("required",), lambda case: case.keep is None)


class NegInf(Axis):
    key = "neg-inf"
    values = (("any", ""), ("none", "no logit is -inf"))

    def is_allowed(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        allowed = np.isfinite(case.logits.array)
        if self.is_allowed(scope):
            allowed |= case.logits.array == -math.inf
        return case if allowed.all() and case.live.any(axis=1).all() else None

    def hints(self, scope: Scope) -> Iterator[Allowance[SoftmaxCase]]:
        def may_explain(case: SoftmaxCase, fault: Fault) -> bool:
            array = case.logits.array
            blamed = array if fault.row is None else array[fault.row % case.distinct]
            return bool(np.isneginf(blamed).any())

        words = (
            "no logit is -inf, which gives up logits that a grammar, top-k, top-p or "
            "vocabulary padding has masked"
        )
        yield Allowance(words, self.key, "none", may_explain)


class SoftmaxValues(Values):
    values = (
        ("ordinary", ""),
        ("extreme", "a token may also be masked with its dtype's lowest value"),
    )

    def fit(self, case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        array = case.logits.array
        limit = MAX_SCALED * np.array([one or 1 for one in case.temperatures])[:, None]
        ordinary = np.abs(array) <= limit
        if self.are_extreme(scope):
            # An extreme logit stands for a masked one, so it lies below a kept, ordinary one.
            fits = (array <= limit).all() and (ordinary & case.live).any(axis=1).all()
        else:
            fits = (ordinary | ~np.isfinite(array)).all()
        return case if fits else None


class Overwriting(Axis):
    key = "logits"
    values = (("unchanged", ""), ("overwritten", "the target may write to the logits"))

    def is_allowed(self, scope: Scope) -> bool:
        return self.of(scope) == "overwritten"

    def hints(self, scope: Scope) -> Iterator[Allowance[SoftmaxCase]]:
        yield Allowance(
            "it may overwrite the logits",
            self.key,
            "overwritten",
            lambda case, fault: fault.property == "input-unchanged",
        )


class Tokens(Axis):
    key = "tokens"
    values = (("kept", ""), ("any", "a token may be outside the mask, and then gets -inf"))
    widens = True

    def may_be_masked(self, scope: Scope) -> bool:
        return self.of(scope) == "any"

    def fit(self, case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        tokens = enumerate(case.tokens or ())
        all_kept = all(token == IGNORED_LABEL or case.live[row, token] for row, token in tokens)
        return case if all_kept or self.may_be_masked(scope) else None


class TokenShape(Axis):
    key = "token-shape"
    is_form = True
    values = (
        (AUTO, ""),
        ("flat", "the tokens have the shape of the logits without their last dimension"),
        ("column", "they have a last dimension of 1, as `gather` takes them"),
    )

    def calling(self, target: Target, scope: Scope) -> Target:
        """The target, for a caller that has flat tokens."""
        if self.of(scope) != "column":
            return target

        def on_a_column(logits: Any, tokens: Any, **keywords: Any) -> Any:
            return target(logits, tokens[..., None], **keywords)

        return on_a_column

    def note(self, value: str) -> str:
        return "it takes its tokens with a last dimension of 1" if value == "column" else ""


NEG_INF, OVERWRITING, TOKENS, TOKEN_SHAPE = NegInf(), Overwriting(), Tokens(), TokenShape()
# Trainers never have a greedy row or an empty batch, so their helpers get those only on request.
TEMPERATURE = Temperature(MIN_TEMPERATURE).widening_from("positive")

_OF_ENTROPY = (
    DTYPE,
    GradientLayout(),
    CALLS,
    OFFSETS,
    ROWS.widening_from("non-empty"),
    Parameters(SoftmaxCase),
    TEMPERATURE,
    KeepMask(),
    NEG_INF,
    SoftmaxValues(),
    Precision(lambda fault: fault.property in ("value", "gradient")),
    OVERWRITING,
    SequenceShapes(Shape.BATCH, Shape.SEQUENCE, Shape.ROW, Shape.ANY),
    ARRAYS,
    PART,
)


@functools.cache
def axes_of(kind: Kind) -> Axes[SoftmaxCase]:
    def as_this_kind(case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
        """The four contracts have one type of case, so each can run the others' cases."""
        if kind.with_tokens and case.tokens is None:
            return None
        if case.is_filtered and not kind.with_tokens:
            return None
        if case.tokens is not None and not kind.with_tokens:
            case = case.but(tokens=None)
        if kind.sharded:
            return _sharded_within_keywords(case, scope)
        return case.but(sharding=None) if case.sharding else case

    of_tokens = (TOKENS, TOKEN_SHAPE, IGNORED_LABELS, FILTERS) if kind.with_tokens else ()
    return Axes((*_OF_ENTROPY, *of_tokens), as_this_kind)


def _sharded_within_keywords(case: SoftmaxCase, scope: Scope) -> SoftmaxCase | None:
    sharding = case.sharding or Sharding()
    if "tp_group" not in scope.keywords and sharding.group != "default":
        sharding = dataclasses.replace(sharding, group="default")
    if "real_vocab_size" not in scope.keywords:
        group = group_without_padding(sharding.group, case.logits.width, scope)
        if group is None:
            return None
        if sharding != Sharding(group=group):
            sharding = Sharding(group=group)
    return case if sharding is case.sharding else case.but(sharding=sharding)


def plainest(kind: Kind, scope: Scope) -> SoftmaxCase:
    """One case for a whole check, against which each other is held."""
    row = [1.0, *[0.0] * (2 * scope.world_size - 1)]
    case = axes_of(kind).fit(SoftmaxCase(Logits.of([row]), (0,)), scope)
    assert case is not None, "it is within every domain"
    return case
