"""The programs that may run before a launch, because they cannot change it, and what they print."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from maskcheck.config import unknown
from maskcheck.config.commands import LAUNCH_FILES
from maskcheck.config.folders import STOCK_FOLDER
from maskcheck.config.shell.state import State
from maskcheck.config.shell.syntax import Node, describe

_NAMES_A_CONFIG = re.compile("--config(-path|-dir)?|-cp|-cd|--runtime-env")
_PRINT_ONE_WORD = {"date", "hostname", "nproc", "whoami", "pwd", "dirname", "basename", "realpath"}
LISTED = frozenset(
    {
        *_PRINT_ONE_WORD,
        *("echo", "printf", "cat", "grep", "head", "tail", "cut", "tr", "wc", "ls", "which"),
        *("printenv", "uname", "df", "free", "nvidia-smi", "readlink", "mkdir", "tee", "sleep"),
        *("ulimit", "wait", "kill", "pkill", "pgrep"),
    }
)


def is_listed(words: list[str]) -> bool:
    match words:
        case ["printf", first, *_]:  # Its -v sets a variable.
            return not first.startswith("-v") and not unknown.cause(first)
        case ["wait", *rest]:  # Its -p sets a variable.
            return not any(word.startswith("-") for word in rest)
        case ["nvidia-smi", *rest]:
            return not any(word.startswith(("-f", "--filename")) for word in rest)
        case ["env"] | ["exec"] | ["command", "-v", _] | ["scontrol", "show", *_]:
            return True
        case ["hf" | "huggingface-cli", "download", *rest]:
            return not any(map(unknown.cause, rest))
        case ["ray", "stop" | "status", *_]:
            return True
    return words[0] in LISTED or _is_import(words)


def _is_import(words: list[str]) -> bool:
    """`python3 -c 'import torch_npu'`, with which scripts tell what machine they are on."""
    return bool(re.fullmatch(r"python3? -c import \w+", " ".join(words)))


def output(words: list[str], state: State, node: Node) -> str:
    """What a listed program prints. Scripts find their own folder with the ones worked out here."""
    match [word for word in words if word != "--" or words[0] == "echo"]:
        case ["echo", *rest] if not rest or not rest[0].startswith("-"):
            return " ".join(rest) + "\n"
        case ["pwd"]:
            return f"{state.folder}\n"
        case ["dirname", path] if not unknown.cause(path) and not re.search("^-|/$", path):
            return (os.path.dirname(path) or ".") + "\n"
        case ["realpath", path] | ["readlink", "-f", path] if os.path.exists(state.folder / path):
            return os.path.realpath(state.folder / path) + "\n"
    if _is_import(words):
        return ""
    is_one_word = words[0] in _PRINT_ONE_WORD or words == ["wc", "-l"]
    has_spaces = not is_one_word or any(map(unknown.may_be_several_words, words))
    return unknown.mark(describe(node), several_words=has_spaces)


def download_folder(words: list[str], folder: Path) -> Path | None:
    """Where `hf download --local-dir` puts its files."""
    for flag, value in _with_values(words) if words[0] in ("hf", "huggingface-cli") else ():
        if flag == "--local-dir":
            return Path(os.path.realpath(folder / value))
    return None


def reads_any(words: list[str], folder: Path, written: list[Path]) -> bool:
    """Whether a launch's config is one of these files, or in one of these folders."""
    named = [value for flag, value in _with_values(words) if _NAMES_A_CONFIG.fullmatch(flag)]
    paths = [Path(os.path.realpath(folder / name)) for name in (*named, STOCK_FOLDER)]
    return any(
        path.is_relative_to(other) or _are_hard_links(path, other)
        for path in paths
        for other in written
    )


def _are_hard_links(first: Path, second: Path) -> bool:
    return os.path.isfile(first) and os.path.isfile(second) and first.samefile(second)


def _with_values(words: list[str]) -> Iterator[tuple[str, str]]:
    return itertools.pairwise(part for word in words for part in word.split("=", 1))


def may_be_read_later(name: str, state: State) -> bool:
    """Whether a file that the script writes may be one that a launch reads, or the script."""
    is_pattern = re.search(r"[*?\[{]", name)
    if is_pattern or unknown.cause(name.rpartition(".")[2]):
        return True
    path = Path(os.path.realpath(state.folder / name))
    scripts = {Path(each).name for each in (state.script, state.sourced_file or "")}
    return name.endswith(LAUNCH_FILES) or path.suffix in LAUNCH_FILES or path.name in scripts
