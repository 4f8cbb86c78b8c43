"""Finds every array in a .npy, .npz, .safetensors or .pt file, without reading their values.

A loop that saves each step to one open file leaves several saves one after another. Each library
would read just one of them, so the file is cut into its saves first.
"""

import functools
import io
import itertools
import json
import math
import os
import pickle
import zipfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from maskcheck.errors import CannotCheck

_MAX_HEADER_BYTES = 100_000_000
"""The limit that safetensors itself sets."""
_ZIP_END_RECORD_BYTES = 22
_ZIP64_LOCATOR_BYTES, _ZIP64_END_RECORD_BYTES = 20, 56
_MAX_DEPTH = 32
_MAX_CONTAINERS = 1_000_000


@dataclass(frozen=True)
class Array:
    shape: tuple[int, ...]
    dtype: str
    read: Callable[[tuple[int, ...]], NDArray[Any]]
    """Gives the row at an index into the leading dimensions."""


Named = list[tuple[str, Array]]
"""A name is the keys and positions that lead to the array, with dots between them."""


def arrays_in(path: Path) -> Named:
    readers = {".npy": _npy, ".npz": _npz, ".safetensors": _safetensors, ".pt": _pt, ".pth": _pt}
    if path.suffix.lower() not in readers:
        raise CannotCheck(f"{path}: logits are read from .npy, .npz, .safetensors or .pt files")
    saves = list(readers[path.suffix.lower()](path))
    if len(saves) == 1:
        return saves[0]
    return [(_join(n, name), array) for n, save in enumerate(saves) for name, array in save]


def _join(outer: object, inner: object) -> str:
    return ".".join(filter(None, (str(outer), str(inner))))


def _npy(path: Path) -> Iterator[Named]:
    contents = _contents(path)
    file = io.BufferedReader(_Span(contents))
    while file.peek(1):
        shape, column_major, dtype = _npy_header(file)
        if dtype.hasobject:
            raise CannotCheck(f"{path}: it holds pickled objects, which are never loaded")
        start = file.tell()
        values = contents[start : file.seek(math.prod(shape) * dtype.itemsize, os.SEEK_CUR)]
        array = values.view(dtype).reshape(shape, order="F" if column_major else "C")
        yield [("", Array(shape, dtype.name, array.__getitem__))]


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    if np.lib.format.read_magic(file) == (1, 0):
        return np.lib.format.read_array_header_1_0(file)
    return np.lib.format.read_array_header_2_0(file)


class _Span(io.RawIOBase):
    """One save of a file, as a file of its own. It holds no descriptor, since there may be many."""

    def __init__(self, contents: NDArray[np.uint8]) -> None:
        self._contents, self._position = contents, 0

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: len(self._contents)}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def readinto(self, buffer: Any) -> int:
        chunk = self._contents[self._position : self._position + len(buffer)]
        buffer[: len(chunk)] = chunk.data
        self._position += len(chunk)
        return len(chunk)


def _contents(path: Path) -> NDArray[np.uint8]:
    return np.memmap(path, np.uint8, "r")


def count_archives(path: Path) -> int:
    """How many saves a .npz file holds, or a .pt file that is not in torch's legacy format."""
    return len(_archives(_contents(path)))


def _zip64_start(contents: NDArray[np.uint8]) -> int:
    """Where the last archive starts if it is a zip64 one, as torch's are. Otherwise 0.

    Its locator counts from there. Recent patch releases of Python first count from the start of
    the file, and so take the end of an earlier save of the same size for this one's.
    """
    locator_at = len(contents) - _ZIP_END_RECORD_BYTES - _ZIP64_LOCATOR_BYTES
    locator = contents[max(0, locator_at) :].tobytes()
    if not locator.startswith(b"PK\x06\x07"):
        return 0
    return max(0, locator_at - _ZIP64_END_RECORD_BYTES - int.from_bytes(locator[8:16], "little"))


def _archives(contents: NDArray[np.uint8]) -> list[tuple[int, zipfile.ZipFile]]:
    """Each zip archive, with its start. An archive is found from its end, so the last is first."""
    found, end = [], len(contents)
    while end:
        earliest = _zip64_start(contents[:end])
        archive = zipfile.ZipFile(_Span(contents[earliest:end]))
        start = earliest + min((member.header_offset for member in archive.infolist()), default=0)
        # zipfile would pass over a last save that was cut short, and read the one before it.
        end_record = end - _ZIP_END_RECORD_BYTES - len(archive.comment)
        if not 0 <= start < end or contents[end_record:][:4].tobytes() != b"PK\x05\x06":
            raise ValueError("it does not end with its index")
        found.append((start, archive))
        end = start
    return found[::-1]


def _npz(path: Path) -> Iterator[Named]:
    for _, archive in _archives(_contents(path)):
        yield [
            (member.filename.removesuffix(".npy"), _npz_member(archive.open(member)))
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        ]


def _npz_member(file: IO[bytes]) -> Array:
    shape, column_major, dtype = _npy_header(file)
    start = file.tell()

    @functools.cache
    def whole() -> NDArray[Any]:
        return np.frombuffer(file.read(), dtype).reshape(shape, order="F")

    def read(place: tuple[int, ...]) -> NDArray[Any]:
        if column_major:  # No row of it lies in one piece.
            return np.asarray(whole()[place])
        size = shape[-1] * dtype.itemsize
        file.seek(start + size * (int(np.ravel_multi_index(place, shape[:-1])) if place else 0))
        return np.frombuffer(file.read(size), dtype, shape[-1])

    return Array(shape, dtype.name, read)


def _safetensors(path: Path) -> Iterator[Named]:
    from safetensors import safe_open
    from safetensors.torch import load

    contents, start = _contents(path), 0
    while start < len(contents):
        # A save is the length of its header, the header, and the bytes that the header lists.
        data_start = start + 8 + int.from_bytes(contents[start : start + 8].tobytes(), "little")
        if data_start > min(len(contents), start + _MAX_HEADER_BYTES):
            raise ValueError("its header is too long")
        header = json.loads(contents[start + 8 : data_start].tobytes())
        header.pop("__metadata__", None)
        end = data_start + max((entry["data_offsets"][1] for entry in header.values()), default=0)
        if (start, end) == (0, len(contents)):
            file: Any = safe_open(path, framework="pt")
            # Each tensor is a view of the mapped file, so nothing is read yet.
            yield [(name, _in_memory(file.get_tensor(name))) for name in header]
        else:
            yield list(_tensors_in(load(contents[start:end].tobytes())))
        start = end


def _pt(path: Path) -> Iterator[Named]:
    import torch

    load = functools.partial(torch.load, map_location="cpu", weights_only=True)
    contents = _contents(path)
    is_legacy = contents[:2].tobytes() != b"PK"
    try:
        if is_legacy:
            with path.open("rb") as file:
                while file.peek(1):
                    yield list(_tensors_in(load(file)))
            return
        starts = [start for start, _ in _archives(contents)]
        for start, end in itertools.pairwise([*starts, len(contents)]):
            alone = len(starts) == 1
            saved = load(path, mmap=True) if alone else load(io.BytesIO(contents[start:end].data))
            yield list(_tensors_in(saved))
    except pickle.UnpicklingError:
        if is_legacy and torch.__version__ >= "2.16":
            raise CannotCheck(
                f"{path}: it is damaged, or is in torch's legacy format, which torch "
                f"{torch.__version__} cannot load safely; save it again in the default format"
            ) from None
        raise CannotCheck(
            f"{path}: it holds more than tensors, or is damaged; it is loaded as weights only. "
            "Of generate()'s output, save just `.scores` or `.logits`"
        ) from None


def _tensors_in(saved: Any) -> Iterator[tuple[str, Array]]:
    """The tensors in nested dicts, lists and tuples, in order."""
    import torch

    waiting, containers = [("", saved, 0)], 0
    while waiting:
        name, value, depth = waiting.pop()
        if isinstance(value, torch.Tensor):
            yield name, _in_memory(value.detach())
        elif isinstance(value, Mapping | list | tuple):
            containers += 1
            if depth > _MAX_DEPTH or containers > _MAX_CONTAINERS:  # A list can hold itself.
                raise ValueError("its lists and dicts are too many, or too deeply nested")
            items = value.items() if isinstance(value, Mapping) else enumerate(value)
            waiting += reversed([(_join(name, key), item, depth + 1) for key, item in items])


def _in_memory(tensor: Any) -> Array:
    dtype = str(tensor.dtype).removeprefix("torch.")
    return Array(tuple(tensor.shape), dtype, lambda place: tensor[place].float().numpy())
