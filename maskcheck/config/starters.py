"""The words that may stand before a launch, such as `srun`, and the environment that it then gets.

The starters and their options are a closed list. Any other may change the variables or the folder.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from maskcheck.config import environment, schedulers, unknown
from maskcheck.errors import CannotCheck

IMAGE = "vllm/vllm-openai"
CONTAINERS = ("docker run", "podman run")
RAY_JOB = "ray job submit"


@dataclass(frozen=True)
class _Grammar:
    switches: str = ""
    """The options that take no value, separated by spaces."""
    valued: str = ""
    operands: int = 0
    """The words between its options and the command, such as an image."""


_CONTAINER = _Grammar(
    "--rm -d -i -t -it -itd -dit --detach --init --privileged",
    "-e --env -v --volume -p --publish -w --workdir -u --user --name --gpus --runtime --ipc --net "
    "--network --shm-size --ulimit --device --mount --memory --cap-add --security-opt --restart "
    "--group-add",
    operands=1,
)
_GRAMMARS = {
    # `$` is a prompt, copied with its line.
    **dict.fromkeys(("$", "exec", "nohup", "setsid", "time", "poetry run", "pixi run"), _Grammar()),
    **dict.fromkeys(CONTAINERS, _CONTAINER),
    **dict.fromkeys(
        ("conda run", "mamba run", "micromamba run"),
        _Grammar("--no-capture-output --live-stream", "-n --name -p --prefix"),
    ),
    "env": _Grammar(valued="-u --unset"),
    "timeout": _Grammar("--foreground --preserve-status", "-s --signal -k --kill-after", 1),
    "nice": _Grammar(valued="-n"),
    "stdbuf": _Grammar(valued="-i -o -e"),
    "taskset": _Grammar("-c", operands=1),
    "numactl": _Grammar("-l --localalloc", "-N -m -C --cpunodebind --membind --interleave"),
    "uv run": _Grammar(
        "--frozen --locked --no-sync --active --isolated --all-packages --all-extras --no-project",
        "--extra --group --with -p --python",
    ),
    "uvx": _Grammar(valued="--from --with -p --python"),
    "torchrun": _Grammar(
        "--standalone",
        "--nnodes --nproc-per-node --node-rank --master-addr --master-port --rdzv-backend "
        "--rdzv-endpoint --rdzv-id",
    ),
    "srun": _Grammar(
        "--overlap --exclusive --exact -l --label -u --unbuffered --pty",
        "--export -N --nodes -n --ntasks --ntasks-per-node -w --nodelist -c --cpus-per-task -G "
        "--gpus --gpus-per-node --gpus-per-task --gres --mem -p --partition -A --account -t --time "
        "-J --job-name --jobid -o --output -e --error --mpi --cpu-bind",
    ),
    RAY_JOB: _Grammar(
        "--no-wait", "--address --runtime-env --runtime-env-json --working-dir --submission-id"
    ),
}
FIRST_WORDS = frozenset(name.split()[0] for name in _GRAMMARS)


@dataclass(frozen=True)
class Starter:
    name: str
    options: list[tuple[str, str]] = field(default_factory=list)
    """Those that have a value. A `NAME=VALUE` of `env` is listed as a container's would be."""


def not_followed(program: str) -> CannotCheck:
    if cause := unknown.cause(program):
        return CannotCheck(f"the command depends on {cause}")
    return CannotCheck(f"what {program[:80]!a} starts is not followed; give that command itself")


def is_python(word: str) -> bool:
    return bool(re.fullmatch(r"python[\d.]*", Path(word).name))


def parse(words: Sequence[str], program: str) -> Iterator[Starter]:
    """The starters among the words before `program`, from the outermost in."""
    rest = without_python(words, program)
    if rest[:2] == ["sudo", "docker"]:  # Only its `-e NAME` would be lost to sudo.
        yield Starter(rest.pop(0))
    while rest:
        spelt = [Path(rest[0]).name, *rest[1:3]]
        name = next((n for n in _GRAMMARS if n.split() == spelt[: len(n.split())]), None)
        if name is None:
            raise not_followed(rest[0])
        del rest[: len(name.split())]
        yield Starter(name, list(_take_options(name, rest)))
        # The image is the program itself, and so not among these words, if it is vLLM's own.
        if name in CONTAINERS and IMAGE in program and rest:
            raise _unlisted_option(name, rest[0])
        del rest[: _GRAMMARS[name].operands]


def without_python(given: Sequence[str], program: str) -> list[str]:
    """The words before a program, without the `python -m` that belongs to it."""
    words = list(given)
    runs_python = words[-1:] == ["-m"] or program.endswith(".py")
    while runs_python and words[-1:] in (["-m"], ["-u"]):
        words.pop()
    # An unknown word in that place is the interpreter.
    if runs_python and words and (is_python(words[-1]) or _is_one_unknown_word(words[-1])):
        words.pop()
    return words


def _is_one_unknown_word(word: str) -> bool:
    is_option = word.startswith("-") or "=" in word
    return bool(unknown.cause(word)) and not is_option and not unknown.may_be_several_words(word)


def _take_options(name: str, rest: list[str]) -> Iterator[tuple[str, str]]:
    """Removes a starter's options from the front of `rest`, and gives those that have a value."""
    grammar = _GRAMMARS[name]
    valued = grammar.valued.split()
    while rest and (rest[0].startswith("-") or (name == "env" and "=" in rest[0])):
        word = rest.pop(0)
        flag, equals, value = word.partition("=")
        flag = flag.replace("_", "-")
        if word == "--":
            return
        if not word.startswith("-"):
            yield "--env", word
        elif flag in valued and (equals or rest):
            yield flag, value if equals else rest.pop(0)
        elif word[:2] in valued:  # As in -N1.
            yield word[:2], word[2:]
        elif word not in grammar.switches.split():
            raise _unlisted_option(name, word)
    if rest and unknown.may_be_several_words(rest[0]):
        raise _unlisted_option(name, rest[0])


def _unlisted_option(name: str, word: str) -> CannotCheck:
    if cause := unknown.cause(word):
        return CannotCheck(f"the variables that {name} sets depend on {cause}")
    return CannotCheck(f"what {name} {word[:80]} does to the environment is not followed")


def passed_on(starters: Sequence[Starter], given: Mapping[str, str]) -> dict[str, str]:
    """The environment that a program gets behind these starters, if they start in `given`."""
    variables = dict(given)
    for starter in starters:
        outside = variables
        if starter.name == "sudo":
            variables = dict.fromkeys(outside, unknown.mark("what sudo passes on"))
        elif starter.name == "srun":
            option = dict(starter.options).get("--export", outside.get(schedulers.SLURM_EXPORT))
            if option and unknown.cause(option):
                raise _unlisted_option("srun", option)
            variables = schedulers.exported(option or "ALL", outside)
        elif starter.name == "env" or starter.name in CONTAINERS:
            variables = dict(outside) if starter.name == "env" else {}
            _set_variables(starter, variables, outside)
    return variables


def _set_variables(starter: Starter, variables: dict[str, str], outside: Mapping[str, str]) -> None:
    for flag, text in starter.options:
        name, equals, value = text.partition("=")
        unsets = starter.name == "env" and flag in ("-u", "--unset")
        if not unsets and flag not in ("-e", "--env"):
            continue
        if unknown.cause(name):
            raise _unlisted_option(starter.name, name)
        if unsets:
            variables.pop(name, None)
        elif equals or name in outside:
            variables[name] = value if equals else outside[name]


def of_ray_node(words: Sequence[str], given: Mapping[str, str]) -> dict[str, str] | None:
    """The environment of the Ray node that a command starts, if it is a `ray start`."""
    if "ray" not in words:
        return None
    at = words.index("ray")
    if list(words[at + 1 : at + 2]) != ["start"]:
        return None
    try:
        return passed_on(list(parse(words[:at], "ray")), given)
    except CannotCheck:
        return None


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
