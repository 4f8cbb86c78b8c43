"""A whole program: how it gets its target, and then the calls of a script."""

import dataclasses
import functools
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskcheck.model.engine import Adapter
from maskcheck.reproduction import literals
from maskcheck.reproduction.inlining import Inliner
from maskcheck.reproduction.script import INDENT, Script
from maskcheck.reproduction.steps import NoReproduction
from maskcheck.targets.callees import Building
from maskcheck.targets.importing import root_and_name
from maskcheck.targets.interpreter import FOR_EVERY_TARGET

_LONGEST_COMMENT = 300


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where the target comes from, and what it runs on."""

    adapter: Adapter | None
    spec: str
    """Without an adapter: the TARGET that the user gave."""
    lifted: bool
    building: Building
    device: str
    backend: str
    """That of the process group. Empty if there is none."""
    interpreted: bool
    """It runs in Triton's interpreter."""

    @property
    def environment(self) -> Mapping[str, str]:
        on_cpu = self.adapter.cpu_env if self.adapter and self.device == "cpu" else {}
        return {**on_cpu, **({"TRITON_INTERPRET": "1"} if self.interpreted else {})}

    @property
    def module(self) -> str:
        """The dotted name of the user's module."""
        place = self.spec.rpartition(":")[0]
        return root_and_name(Path(place).resolve())[1] if place.endswith(".py") else place

    @property
    def folders(self) -> list[Path]:
        """Where that module is looked for. The program names none of them."""
        place = self.spec.rpartition(":")[0]
        own = [root_and_name(Path(place).resolve())[0]] if place.endswith(".py") else []
        return [] if self.adapter else [*own, Path.cwd()]


@dataclass(frozen=True)
class Program:
    head: str
    """All that comes before `main`."""
    setup: Sequence[str]
    body: Sequence[str]

    @property
    def main(self) -> str:
        return "def main():\n" + textwrap.indent("\n".join([*self.setup, *self.body]), INDENT)

    def text(self, before_main: str = "") -> str:
        return "\n\n\n".join(filter(None, [self.head, self.main, before_main, "main()"])) + "\n"

    def with_output(self, printed: Sequence[tuple[int, str]]) -> "Program":
        """Puts what each line of the body printed in a comment at its end."""
        body = list(self.body)
        for line, words in printed:
            cut = "..." if len(words) > _LONGEST_COMMENT else ""
            body[line] += f"  # -> {words[:_LONGEST_COMMENT]}{cut}"
        return dataclasses.replace(self, body=body)


def assemble(origin: Origin, script: Script, attachment: str, faithful: bool) -> Program:
    """`attachment` names the file for the script's long data, if it has any."""
    load = origin.adapter.load if origin.adapter else None
    inliner = Inliner(also=_innermost(load).__module__ if load else "")
    setup = _joining(origin)
    setup += [f"target = {_call_of(load, inliner)}"] if load else _importing(origin)
    if origin.interpreted and faithful:  # The worker does this for every target.
        setup += [f"{_value(patch, inliner)}()" for patch in FOR_EVERY_TARGET]
    if script.attached:
        setup.append(f"data = read_attachment({attachment!r})")
    # A rank that leaves early would break the connections of the others.
    leaving = ["dist.barrier()", "dist.destroy_process_group()"] if origin.backend else []
    program = Program("", setup, [*script.lines, *leaving])

    inliner.helpers_for(program.main)
    env = dict(origin.environment)
    first = f"import os\n\nos.environ.update({env!r})\n\n" if env else ""
    return dataclasses.replace(program, head=first + inliner.source())


def _joining(origin: Origin) -> list[str]:
    kind = origin.device.partition(":")[0]
    joining = [f"dist.init_process_group({origin.backend!r})"] if origin.backend else []
    if kind == "cpu":
        return joining
    index = f"dist.get_rank() % torch.{kind}.device_count()" if joining else repr(origin.device)
    return [*joining, f"torch.accelerator.set_device_index({index})"]


def _importing(origin: Origin) -> list[str]:
    module, name = origin.module, origin.spec.rpartition(":")[2]
    if not all(part.isidentifier() for part in name.split(".")):
        raise NoReproduction("its target has no name that a program can use")
    method = ""
    if origin.building is Building.METHOD_OF_AN_OBJECT:
        name, _, method = name.rpartition(".")
    if origin.lifted:
        lines = [f"target = lift({f'{module}:{name}'!r})"]
    elif all(part.isidentifier() for part in module.split(".")):
        first, dot, rest = name.partition(".")
        lines = [f"from {module} import {first} as target"]
        lines += [f"target = target.{rest}"] if dot else []
    else:
        lines = ["import importlib", f"target = importlib.import_module({module!r}).{name}"]
    building = {
        Building.NOTHING: [],
        Building.SELF_IS_NONE: ["target = functools.partial(target, None)"],
        Building.OBJECT: ["target = target()"],
        Building.METHOD_OF_AN_OBJECT: [f"target = target().{method}"],
    }
    return lines + building[origin.building]


def _innermost(function: Any) -> Any:
    return _innermost(function.func) if isinstance(function, functools.partial) else function


def _call_of(load: Any, inliner: Inliner) -> str:
    """An adapter's `load` is a top-level function, a lambda, or a `functools.partial` of one."""
    is_partial = isinstance(load, functools.partial)
    arguments = [_value(one, inliner) for one in (load.args if is_partial else ())]
    keywords = load.keywords if is_partial else {}
    arguments += [f"{name}={_value(one, inliner)}" for name, one in keywords.items()]
    return f"{_value(_innermost(load), inliner)}({', '.join(arguments)})"


def _value(value: Any, inliner: Inliner) -> str:
    if literals.is_plain(value):
        return repr(value)
    name = getattr(value, "__qualname__", "")
    if name.endswith("<lambda>") and not value.__closure__:
        return inliner.copy_lambda(value.__module__, value.__code__.co_firstlineno)
    if not name.isidentifier():
        raise NoReproduction(
            "its adapter is not made of top-level functions, so it cannot be copied"
        )
    return inliner.copy(value.__module__, name)
