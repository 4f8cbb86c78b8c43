"""Recognises the commands that launch an engine, behind whatever starts them."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any

from maskcheck.config import (
    document,
    environment,
    interpolation,
    keys,
    overrides,
    serve,
    starters,
    unknown,
)
from maskcheck.config import verl as verl_config
from maskcheck.config.engine import Engine, NotUnderstood, OtherEngine, Vllm
from maskcheck.config.folders import STOCK_MODULE, Folders
from maskcheck.errors import CannotCheck

_DATA_FILES = (".yaml", ".yml", ".json")
LAUNCH_FILES = (*_DATA_FILES, ".py")
"""How the name of each file ends that a launch's verdict is read from."""


@dataclass(frozen=True)
class Command:
    """A program as a shell starts it."""

    words: tuple[str, ...]
    environment: Mapping[str, str]
    folder: Path
    ray_nodes: tuple[Mapping[str, str], ...] = ()
    """The variables of each `ray start` before it."""


class Kind(Enum):
    VERL = auto()
    VLLM = auto()
    SGLANG = auto()
    OTHER = auto()
    HIDDEN = auto()
    """It holds a launch, or may, in a form that is not followed."""


@dataclass(frozen=True)
class Launch:
    kind: Kind
    program: str
    starter: tuple[str, ...] = ()
    """The words before the program, such as `srun python -m`."""
    arguments: tuple[str, ...] = ()
    word: str = ""
    """The word that names vLLM, which may be an image or a package with its version."""

    @property
    def name(self) -> str:
        return unknown.shown(self.program)

    @property
    def has_listed_starters(self) -> bool:
        try:
            _starters(self)
        except CannotCheck:
            return False
        return True

    @property
    def reads_files(self) -> bool:
        return self.kind is Kind.VERL or "--config" in self.arguments


_ONLY_MENTION = {
    *("echo", "printf", "cat", "tee", "grep", "sed", "awk", "ps", "pgrep", "pkill", "killall"),
    *("which", "pip", "pip3", "git", "curl", "cp", "mv", "ls", "mkdir", "rm", "[", "test"),
    *("chmod", "wget", "scp", "rsync", "ln", "tar", "head", "tail", "touch", "stat", "shellcheck"),
}
_VLLM_SERVER = re.compile(r"(.*/)?vllm[./]entrypoints[./](\w+[./])?api_server(\.py)?")
_VLLM_RELEASE = re.compile(rf"(?:{starters.IMAGE}[\w-]*:|^vllm@|\bvllm==)v?(\d+\.\d+[\d.]*\b)")
_STARTS_VLLM = re.compile(
    r"\bvllm[./]entrypoints[./]|\bvllm (run-batch|bench (latency|throughput|startup))"
    r"|(^|[ /])(trl vllm-serve|swift (rollout|deploy))\b|\bvllm_serve(r)?\.py\b"
    r"| -m (\w+\.)+\w*vllm|( -m |/| )verl[./]trainer[./]main_(?!eval)"
    r"| --(model|infer.backend)[ =]vllm( |$)| --vllm.(mode[ =]colocate|num.engines)"
)
"""Other commands with a vLLM engine inside, whose settings are not read."""
_RUN_OTHER_TEXT = {"sbatch", "qsub", "bsub", "ssh", "eval", "source", "parallel", "at"}
_SHELLS = {"bash", "sh", "zsh"}
_IN_ONE_WORD = re.compile(r"vllm\s+serve|-m\s+(verl|vllm|sglang|recipe)\.|\sactor_rollout_ref\.")


def recognise(given: Sequence[str]) -> Launch | None:
    words = tuple(given)
    if Path(words[0]).name in _ONLY_MENTION:
        return None
    has_overrides = any(word.lstrip("+~").startswith("actor_rollout_ref.") for word in words)
    for at, word in enumerate(words):
        before, after = words[:at], words[at + 1 :]
        is_module = before[-1:] == ("-m",)
        command = (re.split("@|==", word.rpartition("/")[2])[0], *after[:1])
        if command in (("vllm", "serve"), ("vllm.entrypoints.cli.main", "serve")):
            return Launch(Kind.VLLM, "vllm serve", before, after[1:], word)
        if (is_module or word.endswith(".py")) and _VLLM_SERVER.fullmatch(word):
            return Launch(Kind.VLLM, word, before, after, word)
        if starters.IMAGE in word and "run" in before and not _names_entry_point(before):
            return Launch(Kind.VLLM, "vllm serve", before, after, word)
        if command == ("sglang", "serve") or (is_module and word == "sglang.launch_server"):
            return Launch(Kind.SGLANG, "SGLang's server", before, after)
        if command[0] == "trtllm-serve" or (*command, *after[1:2]) == ("vllm", "bench", "serve"):
            return Launch(Kind.OTHER, " ".join(command) if "vllm" in command else command[0])
        is_trainer = word == STOCK_MODULE or word.endswith("verl/trainer/main_ppo.py")
        is_recipe = re.fullmatch(r"(recipe|verl\.experimental)\.[\w.]*main(?!_eval)\w*", word)
        is_program = is_module or (word.endswith(".py") and "=" not in word)
        if is_program and (is_trainer or is_recipe or has_overrides):
            return Launch(Kind.VERL, word, before, after)
    return Launch(Kind.HIDDEN, words[0]) if has_overrides or _may_hold_a_launch(words) else None


def _may_hold_a_launch(words: Sequence[str]) -> bool:
    first = Path(words[0]).name
    if words[0] == "." or first in _RUN_OTHER_TEXT or unknown.cause(first):
        return True
    if any(Path(word).name in _SHELLS or word.endswith(".sh") for word in words):
        return True
    if _STARTS_VLLM.search(" ".join(words)) or any(map(_IN_ONE_WORD.search, words)):
        return True
    # As in `nohup $COMMAND` or `python -m $MODULE`, but not `python bench.py --port $PORT`.
    has_unknown_operand = any(
        word and not unknown.known_start(word) and not previous.startswith("--")
        for previous, word in itertools.pairwise(words)
    )
    starts_another = first in (*starters.FIRST_WORDS, "vllm") or starters.is_python(first)
    return starts_another and has_unknown_operand


def _names_entry_point(words: Sequence[str]) -> bool:
    return any(word.startswith("--entrypoint") for word in words)


def engines(launch: Launch, command: Command, verl_folder: Path | None) -> list[Engine]:
    name = launch.name
    if launch.kind is Kind.OTHER:
        return [OtherEngine(name, "only `vllm serve` and verl's launches are known")]
    try:
        if launch.kind is Kind.HIDDEN:
            raise starters.not_followed(launch.program)
        variables = variables_of(launch, command)
        inherited = environment.inherited(variables, os.environ)
        if launch.kind is Kind.SGLANG:
            return [serve.sglang_command(launch.arguments, inherited)]
        if launch.kind is Kind.VLLM:
            engine = serve.from_command(
                launch.arguments, inherited, lambda file: _data(file, launch, command)
            )
            pins = filter(None, map(_VLLM_RELEASE.search, (*launch.starter, launch.word)))
            return [replace(engine, release=next((pin[1] for pin in pins), None))]
        folders = _folders(command, variables, verl_folder)
        composed = overrides.of_command(launch.program, launch.arguments, folders, variables)
        return of_composed(composed, variables, verl_config.Origin(inherited, is_launch=True))
    except CannotCheck as error:
        return [NotUnderstood(name, str(error))]


def _folders(command: Command, variables: Mapping[str, str], verl_folder: Path | None) -> Folders:
    if verl_folder is None and (cause := unknown.cause(str(command.folder))):
        raise CannotCheck(f"which verl it runs depends on {cause}; name it with --verl-config")
    entries = filter(None, variables.get("PYTHONPATH", "").split(":"))
    return Folders(command.folder, verl_folder, tuple(command.folder / each for each in entries))


def of_composed(
    composed: overrides.Composed, variables: Mapping[str, str], origin: verl_config.Origin
) -> list[Engine]:
    spare = {*origin.spare_keys, *interpolation.referenced_keys(composed.tree)}
    tree = interpolation.resolve(composed.tree, variables)
    found = verl_config.engines(tree, replace(origin, is_whole=composed.is_whole, spare_keys=spare))
    return [with_notes(each, [composed.note]) for each in found]


def with_notes(engine: Engine, notes: Sequence[str]) -> Engine:
    return replace(engine, notes=(*engine.notes, *notes)) if isinstance(engine, Vllm) else engine


def _starters(launch: Launch) -> list[starters.Starter]:
    return list(starters.parse(launch.starter, launch.word or launch.program))


def _data(file: str, launch: Launch, command: Command) -> Any:
    if any(each.name in starters.CONTAINERS for each in _starters(launch)):
        raise CannotCheck(f"{file} is a file in the container; give that file itself")
    text = document.referenced_text(file, command.folder)
    if not file.endswith(_DATA_FILES):
        raise CannotCheck(f"the name of {file} should end in .yaml")
    try:
        return document.parse(text, file).value
    except CannotCheck as error:
        raise CannotCheck(f"{file}: {error}") from None


def variables_of(launch: Launch, command: Command) -> dict[str, str]:
    """The environment that reaches the program."""
    chain = _starters(launch)
    names = [each.name for each in chain]
    if starters.RAY_JOB in names:
        at = names.index(starters.RAY_JOB)
        submitter = replace(
            command, environment=starters.passed_on(chain[:at], command.environment)
        )
        return starters.passed_on(chain[at + 1 :], _of_ray_job(chain[at], launch, submitter))
    variables = starters.passed_on(chain, command.environment)
    uses_ray = launch.kind is Kind.VERL or any(
        word.rpartition("=")[2] == "ray" for word in launch.arguments
    )
    return starters.on_ray(variables, command.ray_nodes) if uses_ray else variables


def _of_ray_job(job: starters.Starter, launch: Launch, command: Command) -> dict[str, str]:
    """A job runs in the cluster's environment, with that of its runtime_env on top."""
    doubt = "whether the Ray cluster was started with {}; put it in the job's runtime_env"
    variables = {
        name: unknown.mark(doubt.format(name)) if name in environment.WATCHED else value
        for name, value in starters.on_ray(command.environment, command.ray_nodes).items()
    }
    for flag, value in job.options:
        if flag == "--working-dir" and os.path.normpath(command.folder / value) != str(
            command.folder
        ):
            raise CannotCheck(
                f"the job runs in another folder, {unknown.shown(value)}; run this there"
            )
        if flag == "--runtime-env":
            runtime = _data(value, launch, command)
        elif flag == "--runtime-env-json":
            runtime = _json(value, flag)
        else:
            continue
        given = keys.table_at({flag: runtime}, (flag, "env_vars"))
        variables |= {str(name): str(text) for name, text in given.items()}
    return variables


def _json(text: str, flag: str) -> Any:
    try:
        return document.parse_json(text)
    except CannotCheck as error:
        cause = unknown.cause(text)
        raise CannotCheck(f"{flag} depends on {cause}" if cause else f"{flag}: {error}") from None
