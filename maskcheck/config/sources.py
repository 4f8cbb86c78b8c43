"""Tells apart the ways to give a launch, and finds the engines in each."""

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from maskcheck.config import (
    commands,
    document,
    environment,
    interpolation,
    keys,
    launches,
    overrides,
    scripts,
    verl,
)
from maskcheck.config.engine import Engine
from maskcheck.config.folders import STOCK_MODULE, Folders
from maskcheck.config.launches import WHAT_TO_GIVE
from maskcheck.config.scripts import Found, Options, Reading
from maskcheck.errors import CannotCheck

_SCRIPT_SUFFIXES = (".sh", ".bash", ".slurm", ".sbatch")
_DATA_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml")
_STARTS_AS_DATA = re.compile(r"""\{\s*["'}/#\w]+(?<!\w)|\{\s*[\w-]+:|\[["'{\]\n]|"\{|-(--|\s)"""
                             r"""|/[/*]|%YAML|["']?[+\w.<-]+["']? *:(\s|$)|\d+$""")  # fmt: skip


def read(words: Sequence[str], options: Options) -> list[Found]:
    """`words` are the command's own arguments: a file and its arguments, overrides or a command."""
    first, *rest = words
    if names_a_file(words):
        return _file(first, rest, options)
    if len(words) == 1 and not _are_overrides(first):
        return scripts.read(first, "", [], options)
    if all(map(overrides.OVERRIDE.match, words)) or first.startswith("--config-"):
        listed = shlex.split(first) if _are_overrides(first) and not rest else words
        return _single(_overrides(listed, options.verl_folder, is_launch=False))
    if first == "bash" and not rest[0].startswith("-"):
        return scripts.read(
            document.referenced_text(rest[0], Path.cwd()), rest[0], rest[1:], options
        )
    return _single(_command(words, options.verl_folder))


def names_a_file(words: Sequence[str]) -> bool:
    first = words[0]
    if first == "-" or os.path.isfile(first):
        return not commands.recognise(words) or first.endswith(_SCRIPT_SUFFIXES + _DATA_SUFFIXES)
    if first.endswith(_SCRIPT_SUFFIXES + _DATA_SUFFIXES) and not re.search(r"=|\s-|^bash ", first):
        return True
    is_command = len(words) > 1 and (commands.recognise(words) or first in ("bash", "sh"))
    return not (is_command or re.search(r"=|^~\w|^--config-|\bserve\b|\s-m\s|^bash ", first))


def _command(words: Sequence[str], verl_folder: Path | None) -> list[Engine]:
    """A command that a shell has already expanded. It may start with variables."""
    count = next((at for at, word in enumerate(words) if not re.match(r"\w+=", word)), 0)
    variables = dict(word.split("=", 1) for word in words[:count])
    command = commands.Command(tuple(words[count:]), {**os.environ, **variables}, Path.cwd())
    launch = commands.recognise(command.words)
    if launch is None:
        raise CannotCheck(f"this is no command that starts verl or `vllm serve`. {WHAT_TO_GIVE}")
    return commands.engines(launch, command, verl_folder)


def _single(engines: list[Engine]) -> list[Found]:
    return [Found("", [Reading(engines)])]


def _file(path: str, arguments: list[str], options: Options) -> list[Found]:
    verl_folder = options.verl_folder
    text, name = document.read_text(path), path.lower()
    if "\0" in text and not name.endswith(_DATA_SUFFIXES):
        raise CannotCheck("a control character; is this a text file?")
    first_line = re.search(r"^[ \t]*([^#\s].*(\n.*)?)", text, re.MULTILINE)
    looks_like_data = not first_line or _STARTS_AS_DATA.match(first_line[1].strip())
    is_script = name.endswith(_SCRIPT_SUFFIXES) or text.startswith("#!")
    if name.endswith(_DATA_SUFFIXES) or (looks_like_data and not is_script):
        return _single(_data(document.parse(text, path), path, arguments, verl_folder))
    if "\n```" in f"\n{text}" and not is_script:
        raise CannotCheck("it has Markdown's ``` lines; give only what is between them")
    if _are_overrides(text):
        listed = shlex.split(text.replace("\\\n", " "), comments=True)
        return _single(_overrides([*listed, *arguments], verl_folder, is_launch=False))
    return scripts.read(text, path, arguments, options)


def _are_overrides(text: str) -> bool:
    """Whether the text is overrides alone, with nothing for a shell to expand."""
    if not re.match(r"(\s*#.*\n)*\s*[+~]*\w+\.[\w.]+=", text[:4096]) or "$" in text:
        return False
    try:
        words = shlex.split(text.replace("\\\n", " "), comments=True)
    except ValueError:
        return False
    return all(map(overrides.OVERRIDE.match, words))


def _overrides(words: Sequence[str], verl_folder: Path | None, *, is_launch: bool) -> list[Engine]:
    roots = {re.split("[.=@]", word.lstrip("+~"))[0] for word in words}
    if roots.isdisjoint((*verl.ROOTS, "--config-name")):
        raise CannotCheck(f"none of these overrides is of verl's {keys.dotted(verl.ROLLOUT[:1])}")
    folders = Folders(Path.cwd(), verl_folder)
    composed = overrides.of_command(STOCK_MODULE, words, folders, os.environ)
    return commands.of_composed(composed, os.environ, replace(_origin(), is_launch=is_launch))


def _origin() -> verl.Origin:
    return verl.Origin(environment.inherited(os.environ, os.environ))


def _data(
    parsed: document.Document, path: str, arguments: list[str], verl_folder: Path | None
) -> list[Engine]:
    tree, home = parsed.value, Path(os.path.abspath(path)).parent
    origin = replace(_origin(), spare_keys=parsed.anchored)
    if isinstance(tree, list) and tree and all(_is_override(item) for item in tree):
        words = [*_recorded_flags(home if path != "-" else None), *tree, *arguments]
        return _overrides(words, verl_folder, is_launch=False)
    if isinstance(tree, dict) and (arguments or isinstance(tree.get("defaults"), list)):
        folders = Folders(Path.cwd(), verl_folder)
        composed = overrides.of_document(tree, home, arguments, folders, os.environ)
        if verl.is_config(composed.tree):
            # A file that says nothing of the rollout gives no ground to assume an engine.
            is_launch = composed.is_whole and not keys.table_at(tree, verl.ROLLOUT)
            return commands.of_composed(composed, os.environ, replace(origin, is_launch=is_launch))
        tree = composed.tree
    elif arguments:
        raise CannotCheck(f"overrides such as {arguments[0][:80]!a} need a file that is a mapping")
    spare = {*parsed.anchored, *interpolation.referenced_keys(tree)}
    return launches.find(interpolation.resolve(tree, os.environ), replace(origin, spare_keys=spare))


def _is_override(item: object) -> bool:
    return isinstance(item, str) and bool(overrides.OVERRIDE.match(item))


def _recorded_flags(folder: Path | None) -> list[str]:
    """The config that a run's overrides.yaml applies to, from the hydra.yaml beside it."""
    if folder is None or not os.path.isfile(folder / "hydra.yaml"):
        return []
    record = document.read(folder / "hydra.yaml")
    name = keys.table_at(record, ("hydra", "job")).get("config_name")
    flags = [f"--config-name={name}"] if name else []
    for _, table in keys.tables(keys.table_at(record, ("hydra", "runtime"))):
        path = str(table.get("path"))
        is_verls = re.search(r"verl[./]trainer[./]config/?$", path)
        if table.get("provider") == "main" and not is_verls:
            flags.append(f"--config-path={path}")
    return flags
