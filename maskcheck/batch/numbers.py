"""The dtypes of logits: their limits, rounding to them, and their values as text."""

import ctypes
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Dtype = Literal["float32", "float16", "bfloat16"]
DTYPES: tuple[Dtype, ...] = ("float32", "float16", "bfloat16")
LARGEST = {"float32": 3.4028234663852886e38, "float16": 65504.0, "bfloat16": 3.3895313892515355e38}


def rounded(values: ArrayLike, dtype: str) -> NDArray[np.float32]:
    """The nearest values of `dtype`, by way of float32."""
    with np.errstate(over="ignore"):
        single = np.array(values, dtype=np.float32, ndmin=1)
        if dtype == "float16":
            return single.astype(np.float16).astype(np.float32)
    if dtype == "bfloat16":
        bits = single.view(np.uint32)
        nearest = ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)
        return np.where(np.isnan(single), single, nearest)
    return single


def exact(value: float, dtype: str = "float32") -> float:
    """`rounded` for one value."""
    if dtype == "float32":  # The usual case, for which NumPy takes twenty times as long.
        return ctypes.c_float(value).value
    return float(rounded(value, dtype)[0])


def number(value: object) -> str:
    """The shortest text that gives back the same float32."""
    return str(np.float32(value)) if isinstance(value, float) else str(value)


def excerpt(values: Sequence[object], most: int = 12) -> str:
    """The first values of a list, and its length if there are more."""
    texts = [number(value) for value in values[:most]]
    if len(values) > most:
        texts.append(f"... {len(values)} in all")
    return f"[{', '.join(texts)}]"
