"""Reads recorded logits a row at a time: .npy, .npz, .safetensors and .pt."""

import math
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.cases.logits import MAX_WIDTH
from maskcheck.errors import CannotCheck

Reader = Callable[[tuple[int, ...]], NDArray[Any]]
"""Gives the row at an index into the leading dimensions."""
Opened = tuple[Sequence[int], str, Reader]


@dataclass(frozen=True)
class LogitsFile:
    path: Path
    leading: tuple[int, ...]
    dtype: str
    _read: Reader

    @property
    def count(self) -> int:
        return math.prod(self.leading)

    def row(self, index: int) -> tuple[float, ...]:
        place = tuple(map(int, np.unravel_index(index, self.leading))) if self.leading else ()
        try:
            with np.errstate(over="ignore"):
                values = self._read(place).astype(np.float32)
        except Exception as error:
            raise _damaged(self.path, error) from None
        for found, what in ((np.isnan(values), "NaN"), (values == np.inf, "+inf")):
            if found.any():
                raise CannotCheck(f"{self.path}: row {index} has {what} at token {found.argmax()}")
        if not np.isfinite(values).any():
            raise CannotCheck(f"{self.path}: row {index} has no finite logit")
        return tuple(values.tolist())


def open_logits(path: Path, name: str | None) -> LogitsFile:
    """Open a file without reading it whole. float64 is rounded to float32."""
    openers = {".npy": _npy, ".npz": _npz, ".safetensors": _safetensors, ".pt": _pt, ".pth": _pt}
    if not path.is_file():
        raise CannotCheck(f"there is no file {path}")
    if path.suffix.lower() not in openers:
        raise CannotCheck(f"{path}: logits are read from .npy, .npz, .safetensors or .pt files")
    try:
        shape, dtype, read = openers[path.suffix.lower()](path, name)
    except CannotCheck:
        raise
    except Exception as error:  # Each library has its own errors for a bad file.
        raise _damaged(path, error) from None
    if dtype not in ("float64", "float32", "float16", "bfloat16"):
        hint = " (token ids?)" if "int" in dtype else ""
        raise CannotCheck(f"{path}: it holds {dtype} values{hint}, and logits are floating point")
    if not shape or not math.prod(shape):
        raise CannotCheck(f"{path}: a tensor of shape {list(shape)} has no row of logits")
    if shape[-1] > MAX_WIDTH:
        raise CannotCheck(f"{path}: its rows have {shape[-1]} tokens; the limit is {MAX_WIDTH}")
    return LogitsFile(path, tuple(shape[:-1]), dtype.replace("64", "32"), read)


def _damaged(path: Path, error: Exception) -> CannotCheck:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
    return CannotCheck(f"{path}: it is cut short or damaged ({cause})")


def _choose(path: Path, names: Sequence[str], name: str | None) -> str:
    if name in names or (name is None and len(names) == 1):
        return name or names[0]
    if not names:
        raise CannotCheck(f"{path}: it holds no tensor")
    problem = "it holds several tensors" if name is None else f"it holds no tensor {name!r}"
    raise CannotCheck(f"{path}: {problem}; choose with --tensor from: {', '.join(names[:20])}")


def _npy(path: Path, name: str | None) -> Opened:
    with path.open("rb") as file:
        shape, _, dtype = _npy_header(file)
    if dtype.kind != "f":
        return shape, dtype.name, np.zeros
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    return shape, dtype.name, lambda place: array[place]


def _npy_header(file: Any) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)


def _npz(path: Path, name: str | None) -> Opened:
    archive = zipfile.ZipFile(path)
    members = {member.removesuffix(".npy"): member for member in archive.namelist()}
    file = archive.open(members[_choose(path, list(members), name)])
    shape, column_major, dtype = _npy_header(file)
    start = file.tell()
    if column_major and dtype.kind == "f":  # No row of it lies in one piece.
        whole = np.frombuffer(file.read(), dtype).reshape(shape, order="F")
        return shape, dtype.name, lambda place: whole[place]

    def read(place: tuple[int, ...]) -> NDArray[Any]:
        size = shape[-1] * dtype.itemsize
        file.seek(start + size * (int(np.ravel_multi_index(place, shape[:-1])) if place else 0))
        return np.frombuffer(file.read(size), dtype, shape[-1])

    return shape, dtype.name, read


def _safetensors(path: Path, name: str | None) -> Opened:
    from safetensors import safe_open

    file: Any = safe_open(path, framework="pt")
    tensor = file.get_slice(_choose(path, file.keys(), name))
    names = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}
    code = tensor.get_dtype()
    dtype = names.get(code) or code.replace("I", "int").replace("U", "uint").lower()
    return tensor.get_shape(), dtype, lambda place: tensor[(*place, slice(None))].float().numpy()


def _pt(path: Path, name: str | None) -> Opened:
    import pickle

    import torch

    try:
        data = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError:
        raise CannotCheck(
            f"{path}: it holds more than tensors, or is damaged; it is loaded as weights only"
        ) from None
    items = enumerate(data) if isinstance(data, list | tuple) else [(name or "", data)]
    found = data.items() if isinstance(data, dict) else items
    tensors = {str(key): value for key, value in found if isinstance(value, torch.Tensor)}
    tensor = tensors[_choose(path, list(tensors), name)].detach()
    dtype = str(tensor.dtype).removeprefix("torch.")
    return tensor.shape, dtype, lambda place: tensor[place].float().numpy()
