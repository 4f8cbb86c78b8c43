"""Writes a file that wraps a target in a contract's call shape, and the command that checks it."""

import inspect
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from maskcheck.model.contract import AnyContract
from maskcheck.model.scope import Target
from maskcheck.targets.arguments import UNKNOWN, Arguments
from maskcheck.targets.callees import Route, route_to
from maskcheck.targets.importing import root_and_name
from maskcheck.targets.lifting.lifting import LIFTED
from maskcheck.targets.naming import Naming


@dataclass(frozen=True)
class Conversion:
    """How a wrapper reaches another array library."""

    module: str
    from_numpy: str
    to_numpy: str = "numpy.array({})"
    key: str = "None"
    """What it passes for a generator."""


def advice(
    contract: AnyContract,
    target: Target,
    name: str,
    naming: Naming,
    conversion: Conversion | None = None,
) -> str:
    """`name` is the TARGET string, or a plain name for a target that no file can import."""
    wanted, route = contract.signature, route_to(target, contract.signature)
    place, _, path = name.rpartition(":")
    path = path.removesuffix(f".{route.method}") if place else _plain_name(route.owner or target)
    outermost = path.partition(".")[0]
    # Its own name may be taken in the wrapper, as `top_k` is.
    is_taken = outermost in (*wanted.positional, *wanted.keywords, "wrapper", "probs")
    alias = "original" if is_taken else outermost

    arguments = Arguments(wanted, naming, name.rpartition(":")[2])
    setup, call = _call(route, alias + path.removeprefix(outermost), arguments)
    for group in wanted.required:
        if arguments.keywords.isdisjoint(group):
            arguments.unknown.append(f"where to pass {' or '.join(group)}")
            arguments.keywords.update(group)
    keywords = [keyword for keyword in wanted.keywords if keyword in arguments.keywords]
    parameters = [*arguments.positional, *(["*", *keywords] if keywords else [])]

    lines = ["from types import SimpleNamespace"] if arguments.has_namespace else []
    lines += _imports(target, place, outermost, alias) if place else []
    body = [f"return {call}"]
    if conversion:
        lines += _converter(conversion)
        body = [f"{one} = convert({one})" for one in parameters if one != "*"]
        body.append(f"return {conversion.to_numpy.format(call)}")
    if arguments.unknown:
        # It stops the import, so that a wrapper that is not filled in gives no finding.
        missing = ", ".join(dict.fromkeys(arguments.unknown))
        lines += ["", f'raise NotImplementedError("fill in {missing}; then delete this line")']
    lines += [*setup, "", "", f"def wrapper({', '.join(parameters)}):"]
    code = "\n".join([*lines, *(f"    {line}" for line in body)]).strip()

    fill_in = f", and fill in each `{UNKNOWN}`" if arguments.unknown else ""
    if not place:
        return f"Check this wrapper instead{fill_in}:\n\n{code}"
    file = f"wrapped_{re.sub('[^a-z0-9]+', '_', path.lower()).strip('_')}.py"
    command = ["maskcheck", "check", contract.name, f"{file}:wrapper"]
    if conversion and "dtype" in contract.domain.options:
        command += ["--domain", "dtype=float32,float16"]  # NumPy has no bfloat16.
    return f"Save this as {file}{fill_in}:\n\n{code}\n\nThen run:\n{shlex.join(command)}"


def _plain_name(target: Target) -> str:
    has_a_name = inspect.isfunction(target) or inspect.isclass(target)
    return target.__name__ if has_a_name and target.__name__.isidentifier() else "target"


def _call(route: Route, function: str, arguments: Arguments) -> tuple[list[str], str]:
    """The statements to run once, and the expression that gives the answer."""
    given = arguments.of(route.answers, takes_logits=True)
    method = f".{route.method}" if route.method else ""
    if route.needs_no_object:
        return [], f"{function}{method}({', '.join(['None', *given])})"
    setup = []
    if route.builds:
        settings = arguments.of(route.builds, takes_logits=False)
        function = f"{function}({', '.join(settings)})"
        if not settings:  # One object then serves every call, as it would in an engine.
            setup, function = ["", f"instance = {function}"], "instance"
    return setup, f"{function}{method}({', '.join(given)})"


def _imports(target: Target, place: str, name: str, alias: str) -> list[str]:
    """The lines that load the target as the check did."""
    lifting = ["from maskcheck.kit import lift", "", f"{alias} = lift({f'{place}:{name}'!r})"]
    if any(found is target for found, _, _ in LIFTED):
        return lifting
    imported = name if alias == name else f"{name} as {alias}"
    if not place.endswith(".py"):
        return [f"from {place} import {imported}"]
    root, module = root_and_name(Path(place).resolve())
    parts = module.split(".")
    if parts[0] in sys.stdlib_module_names or not all(part.isidentifier() for part in parts):
        return lifting  # No import statement can name the file.
    on_path = ["import sys", "", f"sys.path.insert(0, {str(root)!r})"]
    return [*on_path, f"from {module} import {imported}"]


def _converter(conversion: Conversion) -> list[str]:
    return [
        *(f"import {module}" for module in (conversion.module, "numpy", "torch")),
        "",
        "",
        "def convert(argument):",
        "    if isinstance(argument, torch.Tensor):",
        f"        return {conversion.module}.{conversion.from_numpy}(argument.numpy(force=True))",
        f"    return {conversion.key} if isinstance(argument, torch.Generator) else argument",
    ]
