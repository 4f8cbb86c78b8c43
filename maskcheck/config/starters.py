"""What the words before a program, such as `srun` or `docker run`, do to its environment."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from maskcheck.config import environment, unknown
from maskcheck.errors import CannotCheck
from maskcheck.oracle import startup

IMAGE = "vllm/vllm-openai"
_PASS_ON = {
    *("env", "srun", "timeout", "time", "nice", "nohup", "setsid", "numactl", "taskset", "stdbuf"),
    *("uv", "uvx", "conda", "mamba", "micromamba", "poetry", "pixi", "torchrun", "nsys"),
}
"""Programs that start their arguments as a command, with the same environment."""
_CONTAINERS = ("docker", "podman")
_SET_VARIABLES = {"env", "srun", "uv", "uvx", "nsys", "ray", "apptainer", "singularity"}
_SET_VARIABLES.update(_CONTAINERS)
"""Programs with arguments that set variables, so that an unknown one of theirs matters."""
_TAKES_A_VALUE = re.compile(
    r"-[vpwNncJtoA]|--([a-z-]*-)?(gpus|name|volume|publish|size|network|net|ipc|user|workdir|mounts?"
    r"|device|runtime|memory|mem|ulimit|entrypoint|nodes?|nodelist|ntasks|task|gres|partition|time"
    r"|account|output|error|image|python|project|directory|with|from|extra|address|dir|id|bind"
    r"|runtime-env|runtime-env-json)"
)
_SLURM_EXPORT = "SLURM_EXPORT_ENV"
"""sbatch keeps its `--export` here, and srun reads it as its own."""


def not_followed(program: str) -> CannotCheck:
    if cause := unknown.cause(program):
        return CannotCheck(f"the command depends on {cause}")
    return CannotCheck(f"what {program[:80]!a} starts is not followed; give that command itself")


def passed_on(words: Sequence[str], program: str, given: Mapping[str, str]) -> dict[str, str]:
    """The environment that `program` gets behind these words, if they start in `given`."""
    starter = [word for word in words if word != "sudo" or "run" not in words]
    first = Path(starter[0]).name if starter else "python"
    is_container = first in _CONTAINERS and "run" in starter
    # An unknown word directly before `-m` is the interpreter.
    is_python = first.startswith("python") or (unknown.cause(first) and starter[1:] in ([], ["-m"]))
    if not (is_container or is_python or first in _PASS_ON):
        raise not_followed(starter[0])
    check_known(starter, program)
    variables, outside, owner = dict(given), dict(given), first
    for at, word in enumerate(starter):
        previous = starter[at - 1] if at else ""
        name, equals, value = word.removeprefix("--env=").partition("=")
        if word in ("ssh", "sudo") or (word in _CONTAINERS and "run" not in starter[at:]):
            raise not_followed(word)
        if Path(word).name in _CONTAINERS and "run" in starter[at : at + 3]:
            variables, outside, owner = {}, variables, Path(word).name
        elif Path(word).name in _PASS_ON:
            owner = Path(word).name
            if owner == "srun" and not any(each.startswith("--export") for each in starter):
                variables = _exported(variables.get(_SLURM_EXPORT, "ALL"), variables)
        elif owner == "srun" and name == "--export" and equals and not unknown.cause(value):
            variables = _exported(value, variables)
        elif equals and name.isidentifier():
            variables[name] = value
        elif owner in _CONTAINERS and previous in ("-e", "--env") and name.isidentifier():
            variables |= {name: outside[name]} if name in outside else {}
        elif _changes_environment(word, owner):
            raise CannotCheck(f"what {owner} {word[:80]} does to the environment is not followed")
    return variables


def passed_on_or_unknown(words: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """The same, for a program that matters only if an engine is later started under it."""
    try:
        return passed_on(words, "", given)
    except CannotCheck:
        cause = next(filter(None, map(unknown.cause, words)), f"what {words[0][:80]} passes on")
        decisive = (*startup.INDUCTOR_VARIABLES, *startup.NO_COMPILE_VARIABLES)
        return {**given, **dict.fromkeys(decisive, unknown.mark(cause))}


def check_known(starter: Sequence[str], program: str) -> None:
    """Refuses an unknown word that may stand for variables, as in `env $(cat .env)`."""
    owner = ""
    for at, word in enumerate(starter):
        name, following = word.removeprefix("--env=").partition("=")[0], list(starter[at + 1 :])
        cause, previous = unknown.cause(name), starter[at - 1] if at else ""
        if Path(word).name in _PASS_ON | _SET_VARIABLES:
            owner = Path(word).name
        if not cause or owner not in _SET_VARIABLES:
            continue
        is_python = following in (["-m"], ["-u", "-m"]) or (not following and ".py" in program)
        is_image = owner in _CONTAINERS and not following and IMAGE not in program
        is_value = _TAKES_A_VALUE.fullmatch(previous) or _TAKES_A_VALUE.match(word[:2])
        is_variable = previous in ("-e", "--env") or word.startswith(("-e", "--env"))
        if is_variable or not (is_python or is_image or is_value or "/" in name):
            raise CannotCheck(f"the variables that {owner} sets depend on {cause}")


def _changes_environment(word: str, program: str) -> bool:
    if word.startswith(("--env-file", "--export", "--cleanenv", "--containall")):
        return True
    clears = program == "env" and word in ("-i", "-", "--ignore-environment")
    return clears or any(name in word for name in environment.WATCHED)


def _exported(option: str, given: Mapping[str, str]) -> dict[str, str]:
    """The environment under Slurm's `--export=OPTION`."""
    items = option.split(",")
    keeps_all = "ALL" in map(str.upper, items)
    variables = {
        name: value
        for name, value in given.items()
        if keeps_all or name in items or name not in environment.WATCHED
    }
    for name, equals, value in (item.partition("=") for item in items):
        if equals and variables.setdefault(name, value) != value:
            variables[name] = unknown.mark(f"whether Slurm's --export wins over the shell's {name}")
    return variables


def of_batch_script(text: str, given: Mapping[str, str]) -> dict[str, str]:
    """The environment that a script starts in, after the `#SBATCH` lines at its top."""
    option = None
    for line in text.splitlines():
        if line.strip() and not line.lstrip().startswith("#"):
            break
        if not (line.startswith("#SBATCH") and "--export" in line):
            continue
        try:
            words = " ".join(shlex.split(line[1:], comments=True))
        except ValueError as error:
            raise CannotCheck(f"{line[:80]!a}: {error}") from None
        if "--export-file" in words:
            raise CannotCheck("what #SBATCH --export-file does to the environment is not followed")
        if found := re.search(r"--export[= ](\S+)", words):
            option = found[1]
    return {**_exported(option, given), _SLURM_EXPORT: option} if option else dict(given)


def of_ray_node(words: Sequence[str], given: Mapping[str, str]) -> dict[str, str] | None:
    """The watched variables of the Ray node that a command starts, if it starts one."""
    line = " ".join(words)
    if not re.search(r"(?<![\w-])ray\s+start\b", line):
        return None
    if words[0] == "ssh":
        doubt = unknown.mark("the command that ssh runs")
        return {name: doubt for name in environment.WATCHED if name in line}
    at = next((at for at, word in enumerate(words) if Path(word).name == "ray"), len(words))
    variables = passed_on_or_unknown(words[:at], given)
    return {name: value for name, value in variables.items() if name in environment.WATCHED}


def on_ray(variables: Mapping[str, str], nodes: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Ray's workers inherit from the `ray start` of their node, and not from the launch."""
    doubt = "which value Ray's workers get: `ray start` and the launch differ on {}"
    differing = {
        name: unknown.mark(unknown.cause(node.get(name)) or doubt.format(name))
        for node in nodes
        for name in environment.WATCHED
        if node.get(name) != variables.get(name)
    }
    return {**variables, **differing}
