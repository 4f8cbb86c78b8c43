"""What a program may use. Each name that it does use is copied into it, with its docstring."""

import __future__

import ast
import builtins
import collections
import contextlib
import functools
import gzip
import hashlib
import importlib.util
import itertools
import json
import random
import re
import signal  # noqa: F401
import sys
import tempfile
from math import inf, nan  # noqa: F401
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy
import torch
import torch.distributed as dist  # noqa: F401


def show(value: Any) -> None:
    print(describe(value), flush=True)


def describe(value: Any, nested: bool = False) -> str:
    """A long list is given as its runs of equal items, or else as counts of its commonest items."""
    if hasattr(value, "tolist"):
        return describe(value.tolist()) + ("" if nested else f" ({value.dtype})")
    if not isinstance(value, list | tuple):
        return repr(value)
    items = [describe(item, nested=True) for item in value]
    if len(items) > 32:
        runs = [(item, len(list(same))) for item, same in itertools.groupby(items)]
        counts = runs if len(runs) <= 32 else collections.Counter(items).most_common(32)
        order = [] if counts is runs else [f"of {len(items)} in any order"]
        items = order + [f"{item} ({count} times)" if count > 1 else item for item, count in counts]
    return f"[{', '.join(items)}]"


def gather(answers: list[Any], value: Any) -> None:
    """Keeps each row of an answer, so that those of many calls can be counted."""
    rows = value.tolist() if hasattr(value, "tolist") else [value]
    answers += rows if isinstance(rows, list) else [rows]


def allowed_tokens(bitmask: Any) -> list[str]:
    """For each row, the ranges of the tokens whose bits are set."""
    rows = []
    for words in bitmask.reshape(-1, bitmask.shape[-1]).tolist():
        bits = "".join(f"{word & 0xFFFFFFFF:032b}"[::-1] for word in words)
        ranges = [(run.start(), run.end() - 1) for run in re.finditer("1+", bits)]
        rows.append(" ".join(f"{low}-{high}" if low < high else f"{low}" for low, high in ranges))
    return rows


def seed_everything(seed: int) -> None:
    random.seed(seed)
    numpy.random.seed(random.getrandbits(32))
    if "mlx.core" in sys.modules:
        sys.modules["mlx.core"].random.seed(random.getrandbits(63))
    torch.manual_seed(seed)


def jax_array(values: Any, dtype: str) -> Any:
    return importlib.import_module("jax.numpy").array(values, dtype)


def jax_key(words: Any) -> Any:
    return importlib.import_module("jax.random").wrap_key_data(jax_array(words, "uint32"))


def mlx_array(values: Any, dtype: str) -> Any:
    mlx = importlib.import_module("mlx.core")
    return mlx.array(values, getattr(mlx, dtype))


def overwrite(kept: Any, new: Any) -> None:
    """An engine keeps its tensors and lists, and writes each step's values into them."""
    if isinstance(kept, torch.Tensor):
        kept.detach().copy_(new)
    elif isinstance(kept, dict):
        kept.clear()
        kept.update(new)
    elif len(kept) == len(new) and all(isinstance(item, list | dict) for item in [*kept, *new]):
        for item, contents in zip(kept, new, strict=True):
            overwrite(item, contents)
    else:
        kept[:] = new


def far_apart(rows: Any, stride: int) -> Any:
    """A copy with this row stride. On a CPU it lies in a sparse file, and needs no memory."""
    size = ((len(rows) - 1) * stride + rows.shape[1]) * rows.element_size()
    if rows.is_cpu:
        with tempfile.TemporaryFile() as file:
            memory = torch.from_numpy(numpy.memmap(file, numpy.uint8, "w+", shape=size))
    else:
        memory = torch.empty(size, dtype=torch.uint8, device=rows.device)
    return memory.view(rows.dtype).as_strided(rows.shape, (stride, 1)).copy_(rows)


def read_attachment(name: str) -> Any:
    return json.loads(gzip.decompress(Path(name).read_bytes()))


def as_target(thing: Any) -> Any:
    return thing


def lift(target: str, replacing: Any = None) -> Any:
    """Runs just the statements that `module:name` needs, since the module may not import here."""
    place, _, name = target.partition(":")
    top, *inner = place.split(".")
    spec: Any = importlib.util.find_spec(top)
    folders = list(spec.submodule_search_locations or [spec.origin.removesuffix(".py")])
    stem = Path(folders[0], *inner)
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    if name and stem.is_dir() and (stem / f"{name}.py").exists():
        return lift(f"{place}.{name}:")
    parts = filter(None, name.split("."))
    if not replacing and f"lifted {target}" in sys.modules:
        return functools.reduce(getattr, parts, sys.modules[f"lifted {target}"])
    module = sys.modules[f"lifted {target}"] = ModuleType(f"lifted {target}")
    importer = functools.partial(
        import_or_lift, place if stem.is_dir() else place.rpartition(".")[0]
    )
    vars(module).update(__file__=str(path), __builtins__={**vars(builtins), "__import__": importer})
    statements = ast.parse(path.read_bytes()).body
    for node in needed_for(name.partition(".")[0], statements, replacing or {}):
        code = compile(ast.Module([node], []), path, "exec", __future__.annotations.compiler_flag)
        with contextlib.suppress(Exception):
            exec(code, vars(module))
        vars(module).update(replacing or {})
    return functools.reduce(getattr, parts, module)


def import_or_lift(
    package: str,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Any = (),
    level: int = 0,
) -> Any:
    """The import of a lifted file. What it takes from its own package is lifted too."""
    source = importlib.util.resolve_name("." * level + name, package)
    if not fromlist or source.partition(".")[0] != package.partition(".")[0]:
        return __import__(source, fromlist=fromlist)
    if "*" in fromlist:
        return lift(f"{source}:")
    found = ModuleType(source)
    for one in fromlist:
        with contextlib.suppress(Exception):
            setattr(found, one, lift(f"{source}:{one}"))
    return found


def needed_for(name: str, statements: list[Any], given: Any) -> list[Any]:
    """The top-level statements that define a name, and those that they use. With no name, all."""
    wanted = {name}
    needed: list[Any] = []
    while True:
        found = [one for one in statements if not name or defined_by(one) & wanted - set(given)]
        if found == needed:
            break
        needed = found
        wanted |= {node.id for one in found for node in ast.walk(one) if isinstance(node, ast.Name)}
    for one in needed if name else ():
        if isinstance(one, ast.ImportFrom):  # Its other names may not be there to be had.
            one.names = [alias for alias in one.names if defined_by(alias) & wanted - set(given)]
    return needed


def defined_by(node: Any) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {(node.asname or node.name).partition(".")[0]}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    return {name for child in ast.iter_child_nodes(node) for name in defined_by(child)}


def digest(value: Any) -> str:
    """Equal for two answers that would be judged alike, in whichever process they were made."""
    if isinstance(value, torch.Tensor):
        numbers = hashlib.sha256(value.detach().cpu().double().numpy().tobytes()).hexdigest()
        value = (str(value.dtype), tuple(value.shape), numbers)
    elif hasattr(value, "tolist"):
        value = (str(value.dtype), value.tolist())
    elif isinstance(value, BaseException):  # Its words may hold a time, an address or a path.
        value = (type(value).__name__, re.sub(r"0x[0-9a-f]+|\d+|/\S+", "", str(value)))
    elif isinstance(value, list | tuple):
        value = [digest(item) for item in value]
    elif isinstance(value, dict) or hasattr(value, "__dict__"):
        fields = value if isinstance(value, dict) else vars(value)
        value = [(key, digest(item)) for key, item in fields.items()]
    return hashlib.sha256(repr(value).encode(errors="backslashreplace")).hexdigest()
