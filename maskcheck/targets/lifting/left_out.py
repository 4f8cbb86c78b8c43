"""Tells where a lifted target may not run as it would after an import, on a GPU."""

import ast
import contextlib
import functools
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, MethodType

from maskcheck.targets.lifting.lifting import LIFTED
from maskcheck.targets.lifting.on_cpu import lines_naming_cuda

_MAX_FILES_SEARCHED = 25


@dataclass(frozen=True)
class Survey:
    notes: tuple[str, ...] = ()
    """They name the skipped statements that may matter."""
    naming_cuda: str = ""
    """The lines that it may reach which name CUDA or pinned memory."""


def survey(target: object) -> Survey:
    """Of a lifted target, or of those that it wraps."""
    held = _held_by(target) if LIFTED else {}
    waiting = deque((home, {name}) for found, home, name in LIFTED if id(found) in held)
    packages = dict.fromkeys(home.package for home, _ in waiting)
    wanted: dict[Path, set[str]] = defaultdict(set)
    lines: dict[Path, list[int]] = {}
    beside: dict[Path, list[int]] = {}
    cuda: dict[Path, set[int]] = {}
    while waiting and len(lines) < _MAX_FILES_SEARCHED:
        home, names = waiting.popleft()
        if not names <= wanted[home.path]:
            wanted[home.path] |= names
            home.run_effects()  # Only now is it known whether they can run.
            reached = home.statements.reached_from(wanted[home.path])
            lines[home.path] = home.left_out(reached)
            cuda[home.path] = lines_naming_cuda(n for one in reached for n in ast.walk(one.node))
            used = list(home.imported_by(reached, wanted[home.path]))
            starred = {other.path for other, _ in home.imported_by(set(), set())}
            used_by_name = {other.path for other, _ in used} - starred
            # What the file imports for its other functions may register something too.
            for other, _ in home.imported_by(home.statements.imports, set()):
                # A kernel is registered by a file nearby. One further off may start a whole engine.
                is_nearby = home.path.parent in other.path.parents and other.path.stem != "__init__"
                if is_nearby and other.path not in used_by_name:
                    other.run_registrations()
                beside[other.path] = other.left_out(set())
            waiting += used
    notes = []
    if failed := [told for package in packages for told in package.failed_imports]:
        listed = "; ".join(dict.fromkeys(failed))
        notes.append(
            f"it was checked without these imports, which may choose the code that runs: {listed}"
        )
    if places := _places(beside | lines):
        notes.append(f"lifting left out statements that may alter what it sees: {places}")
    if any(home.path not in lines for home, _ in waiting):
        notes.append(
            f"only the nearest {len(lines)} lifted files were searched for statements left out"
        )
    return Survey(tuple(notes), _places(cuda))


def _places(lines: Mapping[Path, Collection[int]]) -> str:
    listed = {path: ",".join(map(str, sorted(at))) for path, at in lines.items() if at}
    return "; ".join(f"{_short(path)}:{at}" for path, at in listed.items())


def _short(path: Path) -> str:
    return f"{path.parent.name}/{path.name}" if path.name == "__init__.py" else path.name


def _held_by(target: object) -> dict[int, object]:
    """The target and, by their ids, the callables that it names or holds, a few levels deep."""
    held, level = {id(target): target}, [target]
    for _ in range(4):
        parts = [part for each in level for part in _parts(each)]
        level = [*{id(p): p for p in parts if callable(p) and id(p) not in held}.values()]
        held |= {id(each): each for each in level}
    return held


def _parts(value: object) -> Iterator[object]:
    if isinstance(value, functools.partial):
        yield from (value.func, *value.args, *value.keywords.values())
    elif isinstance(value, MethodType):
        yield from (value.__func__, type(value.__self__))
    elif isinstance(value, FunctionType):
        named = [value.__globals__.get(name) for name in value.__code__.co_names]
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # It is empty.
                named.append(cell.cell_contents)
        yield from (each if callable(each) else type(each) for each in named)
    elif not isinstance(value, type):
        yield from (type(value), *getattr(value, "__dict__", {}).values())
