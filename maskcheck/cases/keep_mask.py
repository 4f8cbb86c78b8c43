"""The keep-mask case: logits and sampling parameters."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from maskcheck.cases.logits import Logits, Recipe, exact, excerpt, number, rounded, without_runs
from maskcheck.oracle.keep_mask import Params

FILTERS = ("top_k", "top_p", "min_p")
PARAMETERS = ("temperature", *FILTERS)
MAX_SCALED, MIN_TEMPERATURE = 1e4, 2.0001e-5
"""The ordinary domain's bounds on |logit / temperature|, and on a temperature other than 0."""
MAX_SPREAD = 70.0
"""A token this far below the top, after scaling, has a normal float32 probability in any row."""


@dataclass(frozen=True)
class KeepMaskCase:
    """A number is passed as a Python scalar. A tuple is passed as a tensor: one value, or one for
    each row."""

    logits: Logits
    temperature: float | tuple[float, ...] = 1.0
    top_k: int | tuple[int, ...] | None = None
    top_p: float | tuple[float, ...] | None = None
    min_p: float | tuple[float, ...] | None = None
    top_k_dtype: Literal["int64", "int32"] = "int64"

    def __post_init__(self) -> None:
        for name, fits, rule in (
            ("temperature", lambda t: 0 <= t < 1e38, "finite and not negative"),
            ("top_k", lambda k: abs(k) < 2**31, "within int32"),
            ("top_p", lambda p: 1e-44 < p <= 1, "in (0, 1]"),
            ("min_p", lambda p: 0 <= p <= 1, "in [0, 1]"),
        ):
            if len(self.values(name)) not in (1, self.rows) and getattr(self, name) is not None:
                raise ValueError(f"{name} should have 1 value, or one for each of {self.rows} rows")
            if not all(map(fits, self.values(name))):
                raise ValueError(f"{name} should be {rule}")

    @property
    def rows(self) -> int:
        return len(self.logits.rows)

    @property
    def underflows(self) -> bool:
        """Whether a finite logit is so far below the top that its probability may be 0."""
        array = self.logits.array.astype(np.float64)
        spread = array.max(axis=1) - np.where(np.isfinite(array), array, np.inf).min(axis=1)
        scale = np.array([temperature or 1 for temperature in self.values("temperature")])
        return bool((spread > MAX_SPREAD * scale).any())

    def values(self, name: str) -> tuple[Any, ...]:
        value = getattr(self, name)
        return value if isinstance(value, tuple) else () if value is None else (value,)

    def at(self, name: str, row: int) -> Any:
        values = self.values(name)
        return values[row % len(values)] if values else None

    def params(self, row: int) -> Params:
        return Params(*(self.at(name, row) for name in PARAMETERS))

    def with_rows(self, rows: Sequence[int]) -> KeepMaskCase:
        changes: dict[str, Any] = {
            name: tuple(self.at(name, row) for row in rows)
            for name in PARAMETERS
            if len(self.values(name)) > 1
        }
        return dataclasses.replace(self, logits=self.logits.with_rows(rows), **changes)

    def but(self, **changes: Any) -> KeepMaskCase:
        return dataclasses.replace(self, **changes)

    def tensors(self, device: str = "cpu") -> tuple[Any, dict[str, Any]]:
        """The logits as a contiguous torch tensor, and the keyword arguments."""
        import torch

        logits = torch.tensor(self.logits.array).to(device, getattr(torch, self.logits.dtype))
        return logits, self.keywords(device)

    def keywords(self, device: str) -> dict[str, Any]:
        import torch

        def passed(name: str, value: Any) -> Any:
            dtype = getattr(torch, self.top_k_dtype if name == "top_k" else "float32")
            is_tensor = isinstance(value, tuple)
            return torch.tensor(value, dtype=dtype, device=device) if is_tensor else value

        return {name: passed(name, getattr(self, name)) for name in PARAMETERS}

    def changed(self, passed: Mapping[str, Any]) -> str:
        """The first parameter whose tensor no longer means what `keywords` put in it."""
        width = self.logits.width
        for name in PARAMETERS:
            if name in passed and isinstance(getattr(self, name), tuple):
                for was, now in zip(
                    self.values(name), passed[name].flatten().tolist(), strict=False
                ):
                    if was != now and not (is_off(name, was, width) and is_off(name, now, width)):
                        return name
        return ""

    def show(self) -> str:
        parts = [self.logits.show()]
        for name in PARAMETERS:
            value = getattr(self, name)
            if isinstance(value, tuple):
                narrow = ", int32" if name == "top_k" and self.top_k_dtype == "int32" else ""
                parts.append(f"{name} tensor({excerpt(value, 6)}{narrow})")
            elif value is not None and (name, value) != ("temperature", 1):
                parts.append(f"{name} {number(value)}")
        return "  ".join(parts)


def _off(name: str, width: int) -> float:
    return {"temperature": 1.0, "top_k": width, "top_p": 1.0, "min_p": 0.0}[name]


def is_off(name: str, value: float | None, width: int) -> bool:
    if value is None:
        return True
    return not 0 < value < width if name == "top_k" else value == _off(name, width)


def within(
    case: KeepMaskCase, domain: Mapping[str, str], keywords: frozenset[str]
) -> KeepMaskCase | None:
    """The case restated in the forms that a target takes; None if its meaning does not fit."""
    logits, width, form = case.logits, case.logits.width, domain["params"]
    dtypes: list[Any] = domain["dtype"].split(",")
    if "all" not in dtypes and logits.dtype not in dtypes:
        if not np.array_equal(rounded(logits.array, dtypes[0]), logits.array):
            return None
        logits = dataclasses.replace(logits.with_values(logits.array), dtype=dtypes[0])
    if domain["layout"] == "contiguous" and logits.gap:
        logits = dataclasses.replace(logits, gap=0)

    changes: dict[str, Any] = {}
    for name in PARAMETERS:
        given, values = getattr(case, name), case.values(name)
        if name not in keywords:
            if not all(is_off(name, value, width) for value in values):
                return None
            changes[name] = 1.0 if name == "temperature" else None
            continue
        if name != "top_k":
            values = tuple(rounded(values, "float32").tolist())
        elif domain["top-k"] == "in-range":
            values = tuple(width if is_off(name, k, width) else k for k in values)
        if form == "any":
            changes[name] = values if isinstance(given, tuple) else (*values, None)[0]
            continue
        values = values or (_off(name, width),)
        if form == "scalar" and len(set(values)) > 1:
            return None
        changes[name] = values[0] if form == "scalar" else (values * case.rows)[: case.rows]
    case = case.but(logits=logits, **changes)
    return case if _values_fit(case, domain) else None


def _values_fit(case: KeepMaskCase, domain: Mapping[str, str]) -> bool:
    array = case.logits.array
    finite = np.isfinite(array)
    if not finite.any(axis=1).all() or not (finite | (array == -math.inf)).all():
        return False
    temperatures = np.array(case.values("temperature"))
    greedy = temperatures == 0
    if (temperatures[~greedy] < 2e-5).any() or (domain["temperature"] != "any" and greedy.any()):
        return False
    if domain["rows"] == "non-empty" and not case.rows:
        return False
    if domain["spread"] == "no-underflow" and case.underflows:
        return False
    largest = np.abs(array, where=finite, out=np.zeros_like(array)).max(axis=1)
    limit = MAX_SCALED * np.where(greedy, 1, temperatures)
    return domain["values"] == "extreme" or bool((largest <= limit).all())


def simpler(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    """Simpler cases with the same rows."""
    yield from _simpler_parameters(case)
    yield from (case.but(logits=logits) for logits in case.logits.plainer())
    if case.top_k_dtype != "int64":
        yield case.but(top_k_dtype="int64")
    for logits in _fewer_columns(case.logits):
        yield case.but(logits=logits)
        if any(k > 1 for k in case.values("top_k")):
            gone = case.logits.width - logits.width
            yield _mapped(case.but(logits=logits), "top_k", lambda k, n=gone: min(k, max(1, k - n)))
    yield from _rounder_numbers(case)


def _mapped(case: KeepMaskCase, name: str, change: Any) -> KeepMaskCase:
    values = tuple(map(change, case.values(name)))
    return case.but(**{name: values if isinstance(getattr(case, name), tuple) else values[0]})


def _simpler_parameters(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    for name in PARAMETERS:
        value, neutral = getattr(case, name), 1.0 if name == "temperature" else None
        if value != neutral:
            yield case.but(**{name: neutral})
        if isinstance(value, tuple):
            yield from (case.but(**{name: one}) for one in list(dict.fromkeys(value))[:3])
    scales = [case.at("temperature", row) or 1.0 for row in range(case.rows)]
    if case.logits.cost == 1 and any(scale != 1 for scale in scales):
        with np.errstate(over="ignore"):
            scaled = rounded(case.logits.array / np.array(scales)[:, None], case.logits.dtype)
        yield case.but(logits=case.logits.with_values(scaled), temperature=1.0)


def _fewer_columns(logits: Logits) -> Iterator[Logits]:
    width = logits.width
    if any(isinstance(row, Recipe) for row in logits.rows) or not logits.rows:
        for narrower in (1, 2, 4, 16, width // 16, width // 2, width * 7 // 8, width - 1):
            if 0 < narrower < width:
                yield logits.narrowed(narrower)
        if len(logits.rows) * width > 512 or not logits.rows:
            return
    # What decides a mask is usually at the top, so first keep the best columns alone.
    best = np.argsort(-logits.array.max(axis=0), kind="stable")
    for count in (2, 4, 16, width // 16, width // 2):
        if 0 < count < width:
            yield logits.with_values(logits.array[:, np.sort(best[:count])])
    for columns in without_runs(width):
        yield logits.with_values(logits.array[:, columns])


def _rounder_numbers(case: KeepMaskCase) -> Iterator[KeepMaskCase]:
    for name in ("temperature", "top_p", "min_p"):
        for digits in (1, 2, 3, 4) if case.values(name) else ():
            yield _mapped(case, name, lambda v, n=digits: exact(float(f"{v:.{n}g}")))
    if case.values("top_k"):
        yield _mapped(case, "top_k", lambda k: min(k, max(k // 2, 1)))
        yield _mapped(case, "top_k", lambda k: min(k, max(k - 1, 1)))
    array, logits = case.logits.array, case.logits
    if not 0 < array.size <= 64:
        return

    def holding(values: Any) -> KeepMaskCase:
        return case.but(logits=logits.with_values(rounded(values, logits.dtype) + 0.0))

    wide = array.astype(np.float64)
    yield holding(array)
    yield holding(wide - wide.max(axis=1, keepdims=True))
    for digits in (0, 1, 2):
        yield holding(wide.round(digits))
    for place, value in np.ndenumerate(wide):
        for plain in (0.0, -1.0, -2.0, -10.0, value.round(), value.round(1)):
            if (len(number(float(plain))), abs(plain)) < (len(number(float(value))), abs(value)):
                changed = wide.copy()
                changed[place] = plain
                yield holding(changed)
