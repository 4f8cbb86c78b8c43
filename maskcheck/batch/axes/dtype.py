"""The dtype of the logits."""

from collections.abc import Iterator

import numpy as np

from maskcheck.batch.axis import Axis, Hint
from maskcheck.batch.case import BatchCase, Case
from maskcheck.batch.choices import Chooser
from maskcheck.batch.numbers import DTYPES, Dtype, rounded
from maskcheck.model.hints import Form
from maskcheck.model.scope import Scope


class Dtypes(Axis):
    key = "dtype"
    values = (
        ("all", "the logits may have any of these dtypes, or you can name some, with commas"),
        *((dtype, "") for dtype in DTYPES),
    )
    if_unlisted = "float32"
    many = True

    def supported(self, scope: Scope) -> list[Dtype]:
        names = self.of(scope).split(",")
        return [dtype for dtype in DTYPES if dtype in names or "all" in names]

    def nearest(self, scope: Scope, wanted: Dtype = "float32") -> Dtype:
        """`wanted`, or else a dtype that the target does support."""
        supported = self.supported(scope)
        return wanted if wanted in supported else supported[0]

    def without(self, dtype: Dtype, scope: Scope) -> Scope:
        supported = self.supported(scope)
        if dtype not in supported:
            return scope
        supported.remove(dtype)
        return self.at(",".join(supported) or "float32", scope)

    def draw(self, choose: Chooser, scope: Scope) -> Dtype:
        supported = self.supported(scope)
        return choose((supported[0], *supported))

    def fit(self, case: Case, scope: Scope) -> Case | None:
        values, dtype = case.logits, self.nearest(scope, case.logits.dtype)
        if dtype == values.dtype:
            return case
        if not np.array_equal(rounded(values.array, dtype), values.array):
            return None
        logits = values.but(dtype=dtype)
        if not np.array_equal(logits.array, values.array):
            # The rows were given more exactly than the old dtype held them.
            logits = logits.with_values(values.array)
        return case.but(logits=logits)

    def hints(self, scope: Scope) -> Iterator[Hint]:
        yield self._hint("float16", the_others="float32,bfloat16")
        yield self._hint("bfloat16", the_others="float32,float16")

    def _hint(self, dtype: Dtype, the_others: str) -> Form[BatchCase]:
        return Form(
            dtype,
            self.key,
            (the_others, "float32"),
            present=lambda case: case.logits.dtype == dtype,
            telling=lambda case: case.rows > 0,
        )

    def simpler(self, case: Case) -> Iterator[Case]:
        # Rows that lie far apart would take twice the room.
        if case.logits.dtype != "float32" and not case.logits.is_far:
            yield case.but(logits=case.logits.but(dtype="float32"))


class RoundingDtypes(Dtypes):
    """For cases whose point survives rounding, as a size or a layout does."""

    def fit(self, case: Case, scope: Scope) -> Case:
        dtype = self.nearest(scope, case.logits.dtype)
        return case if dtype == case.logits.dtype else case.but(logits=case.logits.but(dtype=dtype))


DTYPE = Dtypes()
