"""The domain keys of fused heads: the shared axes that they list, and their own."""

import dataclasses
import functools
from collections.abc import Iterator

import numpy as np

from maskcheck.batch.axes import ROWS, Parameters, Precision, Shape
from maskcheck.batch.axes.calls import Calls
from maskcheck.batch.axes.dtype import RoundingDtypes
from maskcheck.batch.axes.labels import IGNORED_LABELS
from maskcheck.batch.axes.layout import RowGaps
from maskcheck.batch.axes.shape import SequenceShapes
from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import MAX_CELLS, Logits
from maskcheck.batch.manner import VIEWS
from maskcheck.contracts.heads.case import MAX_VALUE, HeadCase
from maskcheck.contracts.heads.properties import (
    BACKWARD,
    GRADIENT_OF,
    NUMBERS,
    Missing,
)
from maskcheck.kit import Allowance, Form, Scope
from maskcheck.ranks.shards import Sharding, group_without_padding

_TILE = 128


class HeadCalls(Calls):
    def aimed(self, scope: Scope) -> Iterator[Logits]:
        """A head that gives any logits has a square weight, which is too large for a wide row."""
        return iter(())


class HeadLayout(RowGaps):
    values = (("any", "the inputs and the upstream gradients may be views"), ("contiguous", ""))

    def variants(self, case: HeadCase, scope: Scope) -> Iterator[HeadCase]:
        if self.has_gaps(scope):
            yield case.but(manner=VIEWS)

    def show(self, case: HeadCase) -> Iterator[str]:
        if case.manner == VIEWS:
            yield "the tokens, the temperatures and the upstream gradients are strided views"

    def hints(self, scope: Scope) -> Iterator[Hint]:
        yield from super().hints(scope)
        yield Form[HeadCase](
            "strided tokens or upstream gradients",
            self.key,
            ("contiguous",),
            present=lambda case: case.manner == VIEWS,
            telling=lambda case: len(set(case.tokens[: case.rows])) > 1,
        )
        # Each is contiguous after all where one of its sizes is 1.
        yield Form[HeadCase](
            "a slice of each sequence",
            self.key,
            ("contiguous",),
            present=lambda case: case.sliced,
            telling=lambda case: min(case.shape) > 1,
        )
        yield Form[HeadCase](
            "a transposed weight",
            self.key,
            ("contiguous",),
            present=lambda case: case.transposed,
            telling=lambda case: case.width > 1 and case.vocab > 2 * scope.world_size,
        )
        yield Form[HeadCase](
            "an upstream gradient of stride 0",
            self.key,
            ("contiguous",),
            present=lambda case: case.loss.plain_sum,
            telling=lambda case: case.rows > 1,
        )


class Width(Axis):
    key = "width"
    values = (("any", ""), ("aligned", f"the hidden size is a multiple of {_TILE}"))

    def fit(self, case: HeadCase, scope: Scope) -> HeadCase | None:
        if self.of(scope) == "any" or case.width % _TILE == 0:
            return case
        width = case.width + -case.width % _TILE
        spare = case.sharding.spare_columns if case.sharding else 0
        longest = max(case.vocab + spare, case.rows + case.sequences)
        fits = longest * (width + case.hidden.gap) <= MAX_CELLS
        return case.but(spread_to=width) if fits else None

    def hints(self, scope: Scope) -> Iterator[Form[HeadCase]]:
        words = f"a width that is no multiple of {_TILE}"
        yield Form(words, self.key, ("aligned",), lambda case: case.width % _TILE > 0)


class Gradients(Axis):
    """An entropy bonus that silently does nothing is a bug, so this is never inferred."""

    key = "gradients"
    values = (
        ("all", ""),
        ("log-probs", "the entropy is only for logging"),
        ("none", "the head is for inference"),
    )

    def are_taken(self, scope: Scope) -> bool:
        return self.of(scope) != "none"

    def fit(self, case: HeadCase, scope: Scope) -> HeadCase:
        is_within = self.of(scope) == "all" or case.loss.outputs == "log-probs"
        return case if is_within else case.with_loss(outputs="log-probs")

    def hints(self, scope: Scope) -> Iterator[Allowance[HeadCase]]:
        yield Allowance(
            "its entropy is only for logging",
            self.key,
            "log-probs",
            lambda case, fault: fault.property == BACKWARD and fault.kind == Missing.ENTROPY,
        )
        yield Allowance(
            "it is only for inference",
            self.key,
            "none",
            lambda case, fault: fault.property == BACKWARD and fault.kind == Missing.LOG_PROBS,
        )


class Reduction(Axis):
    """A forgotten all-reduce looks just like one left to the caller, so this is never inferred."""

    key = "all-reduce"
    values = (
        ("inside", "every rank gets the whole gradient of the hidden states"),
        ("caller", "each gets its own part, and the caller adds them up"),
    )

    def is_left_to_the_caller(self, scope: Scope) -> bool:
        return self.of(scope) == "caller"

    def hints(self, scope: Scope) -> Iterator[Allowance[HeadCase]]:
        yield Allowance(
            "its caller adds up the ranks' gradients of the hidden states",
            self.key,
            "caller",
            lambda case, fault: fault.property == GRADIENT_OF["hidden"],
        )


GRADIENTS, REDUCTION = Gradients(), Reduction()
_LISTED = (
    RoundingDtypes(),
    HeadLayout(),
    HeadCalls(),
    ROWS.widening_from("non-empty"),
    Parameters(HeadCase),
    Precision(lambda fault: fault.property in NUMBERS),
    IGNORED_LABELS,
    GRADIENTS,
    SequenceShapes(Shape.BATCH, Shape.SEQUENCE, Shape.ANY),
    Width(),
)


def keywords_of(sharded: bool) -> tuple[str, ...]:
    return (*(("real_vocab_size", "tp_group") if sharded else ()), "temperature", "bias")


@functools.cache
def axes_of(sharded: bool) -> Axes[HeadCase]:
    def within_keywords(case: HeadCase, scope: Scope) -> HeadCase | None:
        """The two contracts have one type of case, so each can run the other's cases."""
        coolest = min(1, *case.temperatures)
        if np.abs(case.distinct_logits).max() > MAX_VALUE * coolest:
            return None
        if case.bias is not None and "bias" not in scope.keywords:
            if any(case.bias):
                return None
            case = case.but(bias=None)
        if sharded:
            return _sharded_within_keywords(case, scope)
        return case.but(sharding=None) if case.sharding else case

    return Axes((*_LISTED, REDUCTION) if sharded else _LISTED, within_keywords)


def _sharded_within_keywords(case: HeadCase, scope: Scope) -> HeadCase | None:
    sharding = case.sharding or Sharding()
    if "tp_group" not in scope.keywords:
        sharding = dataclasses.replace(sharding, group="default")
    if "real_vocab_size" not in scope.keywords:
        group = group_without_padding(sharding.group, case.vocab, scope)
        if group is None:
            return None
        sharding = Sharding(group=group)
    return case if sharding == case.sharding else case.but(sharding=sharding)
