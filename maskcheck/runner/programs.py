"""Puts the lines that get the target in front of a fault's program."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from maskcheck.runner.examiner import Examiner
from maskcheck.runner.targets import ResolvedTarget
from maskcheck.targets.importing import root_and_name

_MOST_LINES = 80


def whole_program(examiner: Examiner, lines: Sequence[str]) -> tuple[str, ...]:
    if not lines:
        return ()
    if len(lines) > _MOST_LINES:
        return (f"# The program has {len(lines)} lines. Replay the case instead.",)
    target, own_names = examiner.target, examiner.host.loaded.match.renamed
    getting = _from_adapter(examiner) if target.bundled else _by_import(target)
    return (*getting, *(_under_own_names(line, own_names) for line in lines))


def _under_own_names(line: str, own_names: Mapping[str, str]) -> str:
    return re.sub(r"(?<=, )\w+(?==)", lambda name: own_names.get(name[0], name[0]), line)


def _from_adapter(examiner: Examiner) -> Iterator[str]:
    """An adapter is a part of maskcheck, so this is the one kind of program that imports it."""
    adapter = examiner.target.adapter
    assert adapter is not None
    env = {**adapter.cpu_env, **({"TRITON_INTERPRET": "1"} if adapter.triton else {})}
    if env and examiner.host.loaded.device == "cpu":
        yield f"import os; os.environ.update({env!r})"
    yield "# For a program that calls the engine without maskcheck, replay the case with --issue."
    yield "from maskcheck.registry import bundled"
    yield f"target = bundled({adapter.contract!r})[{adapter.name!r}].adapter.load()"


def _by_import(target: ResolvedTarget) -> Iterator[str]:
    module, _, name = (target.spec or "").rpartition(":")
    if module.endswith(".py"):
        root, module = root_and_name(Path(module).resolve())
        if root != Path.cwd():
            yield f"import sys; sys.path.insert(0, {str(root)!r})"
    if not all(part.isidentifier() for part in module.split(".")):
        yield f"target = ...  # Put {target.name!r} here."
    elif "." in name:
        yield f"import {module}; target = {module}.{name}"
    else:
        yield f"from {module} import {name} as target"
