"""The keep-mask case: logits and sampling parameters."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from maskcheck.cases.logits import Logits, Recipe, exact, excerpt, number, rounded, without_runs
from maskcheck.oracle.keep_mask import Params

FILTERS = ("top_k", "top_p", "min_p")
PARAMETERS = ("temperature", *FILTERS)
MAX_SCALED = 1e4
"""The ordinary domain's bound on |logit / temperature|."""
MAX_REAL_LOGIT = 100.0
"""Real models give logits up to about this size, so those are ordinary at any temperature."""
_COLDEST = 2e-5
"""Engines take a lower temperature for 0."""
MIN_TEMPERATURE = 2.0001e-5
"""The lowest temperature that is drawn. It stays above that bound as a float32."""
MAX_SPREAD = 70.0
"""A token this far below the top, after scaling, has a normal float32 probability in any row."""
_RULES: tuple[tuple[str, Callable[[float], bool], str], ...] = (
    ("temperature", lambda t: 0 <= t < 1e38, "finite and not negative"),
    ("top_k", lambda k: abs(k) < 2**31, "within int32"),
    ("top_p", lambda p: p == 0 or 1e-44 < p <= 1, "in [0, 1]"),
    ("min_p", lambda p: 0 <= p <= 1, "in [0, 1]"),
)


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
        for name, fits, rule in _RULES:
            if getattr(self, name) is None:
                continue
            values = self.values(name)
            if len(values) not in (1, self.rows):
                raise ValueError(f"{name} should have 1 value, or one for each of {self.rows} rows")
            if not all(map(fits, values)):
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
        """A parameter's values: none, one, or one for each row."""
        value = getattr(self, name)
        if value is None:
            return ()
        return value if isinstance(value, tuple) else (value,)

    def at(self, name: str, row: int) -> Any:
        """A parameter's value in one row."""
        value = getattr(self, name)
        if not isinstance(value, tuple):
            return value
        return value[row % len(value)] if value else None

    def params(self, row: int) -> Params:
        return Params(*[self.at(name, row) for name in PARAMETERS])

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
    logits = _logits_within(case.logits, domain)
    if logits is None:
        return None
    parameters: dict[str, Any] = {}
    for name in PARAMETERS:
        values = case.values(name)
        if name not in keywords:
            if not all(is_off(name, value, logits.width) for value in values):
                return None
            parameters[name] = 1.0 if name == "temperature" else None
            continue
        if name != "top_k":
            values = tuple(map(exact, values))
        elif domain["top-k"] == "in-range":
            values = tuple(logits.width if is_off(name, k, logits.width) else k for k in values)
        if domain["params"] == "scalar" and len(set(values)) > 1:
            return None
        parameters[name] = _in_form(case, name, values, domain["params"])
    case = KeepMaskCase(logits, top_k_dtype=case.top_k_dtype, **parameters)
    return case if _parameters_fit(case, domain) and _logits_fit(case, domain) else None


def _logits_within(logits: Logits, domain: Mapping[str, str]) -> Logits | None:
    dtypes: list[Any] = domain["dtype"].split(",")
    if "all" not in dtypes and logits.dtype not in dtypes:
        if not np.array_equal(rounded(logits.array, dtypes[0]), logits.array):
            return None
        logits = dataclasses.replace(logits.with_values(logits.array), dtype=dtypes[0])
    if domain["layout"] == "contiguous" and logits.gap:
        logits = dataclasses.replace(logits, gap=0)
    if domain["rows"] == "non-empty" and not logits.rows:
        return None
    if domain.get("offsets") == "32-bit" and logits.is_far:
        return None
    return logits


def _in_form(case: KeepMaskCase, name: str, values: tuple[Any, ...], form: str) -> Any:
    """A parameter's `values`, as the `params` domain key says that they are passed."""
    if form == "any":
        if isinstance(getattr(case, name), tuple):
            return values
        return values[0] if values else None
    values = values or (_off(name, case.logits.width),)
    if form == "scalar":
        return values[0]
    return values * case.rows if len(values) == 1 else values


def _parameters_fit(case: KeepMaskCase, domain: Mapping[str, str]) -> bool:
    if domain.get("top-p") != "any" and 0 in case.values("top_p"):
        return False
    temperatures = case.values("temperature")
    if domain["temperature"] != "any" and 0 in temperatures:
        return False
    return not any(0 < temperature < _COLDEST for temperature in temperatures)


def _logits_fit(case: KeepMaskCase, domain: Mapping[str, str]) -> bool:
    array = case.logits.array
    # A row's maximum is not finite if the row holds NaN or +inf, or nothing but -inf.
    highest = array.max(axis=1).tolist()
    if not all(map(math.isfinite, highest)):
        return False
    if domain["spread"] == "no-underflow" and case.underflows:
        return False
    if domain["values"] == "extreme":
        return True
    lowest = np.where(array > -math.inf, array, math.inf).min(axis=1).tolist()
    for row in range(case.rows):
        size = max(highest[row], -lowest[row])
        if size > MAX_REAL_LOGIT and size > MAX_SCALED * (case.at("temperature", row) or 1):
            return False
    return True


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
