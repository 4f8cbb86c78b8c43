"""What a scheduler, such as Slurm, does to the environment of a script."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from maskcheck.config import environment, unknown

SLURM_EXPORT = "SLURM_EXPORT_ENV"
"""sbatch keeps its `--export` here, and srun reads it as its own."""

_VARIABLES = re.compile(
    r"(SLURMD?|PBS|LSB|LSF|SGE|FLUX|COBALT|OMPI|PMIX?|MPI|PET|TORCHELASTIC|KUBERNETES|LWS|SM"
    r"|SKYPILOT|AWS_BATCH|MLP|ARNOLD)_\w+|(LOCAL_|NODE_|GROUP_)?RANK|(LOCAL_)?WORLD_SIZE"
    r"|MASTER_(ADDR|PORT)|JOB_(ID|COMPLETION_INDEX)|NSLOTS"
)
_SLURM_ALSO_SETS = ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "TMPDIR")
_OTHER_DIRECTIVE = re.compile(r"#(PBS|BSUB|\$|COBALT|FLUX:)\s+-")
_UNLISTED_OPTION = re.compile(r"\s(-D|--chdir|--export-file|--get-user-env|--container)")


class UnlistedDirective(Exception):
    def __init__(self, line_number: int) -> None:
        self.line_number = line_number


@dataclass(frozen=True)
class Job:
    script: str
    """`$0`."""
    environment: Mapping[str, str]


def sets(name: str) -> bool:
    """Whether a scheduler or a launcher of ranks gives this variable to the scripts it starts."""
    return bool(_VARIABLES.fullmatch(name))


def unknown_value(name: str) -> str:
    return unknown.mark(f"${name}, which the scheduler sets")


def job_of(text: str, path: str, given: Mapping[str, str]) -> Job:
    """How a script starts, after the `#SBATCH` lines at its top."""
    is_batch, export = False, None
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            break
        if _OTHER_DIRECTIVE.match(line):
            raise UnlistedDirective(number)
        if not line.startswith("#SBATCH"):
            continue
        try:
            options = " ".join(shlex.split(line[1:], comments=True))
        except ValueError:
            raise UnlistedDirective(number) from None
        if _UNLISTED_OPTION.search(options):
            raise UnlistedDirective(number)
        is_batch = True
        if found := re.search(r"--export[= ](\S+)", options):
            export = found[1]
    if not is_batch:
        return Job(path, given)
    # This shell may be inside another job, whose values the new one does not get.
    variables = {name: value for name, value in given.items() if not sets(name)}
    variables |= {name: unknown_value(name) for name in _SLURM_ALSO_SETS}
    if export:
        variables = exported(export, variables) | {SLURM_EXPORT: export}
    variables["SLURM_SUBMIT_DIR"] = os.getcwd()
    return Job(unknown.mark("$0, which is Slurm's copy of the script"), variables)


def exported(option: str, given: Mapping[str, str]) -> dict[str, str]:
    """The environment under Slurm's `--export=OPTION`."""
    items = option.split(",")
    keeps_all = "ALL" in map(str.upper, items)
    variables = {}
    for name, value in given.items():
        if keeps_all or name in items:
            variables[name] = value
        elif name not in environment.WATCHED:  # The user's login files may set it again.
            variables[name] = unknown.mark(f"${name}, which Slurm's --export leaves out")
    for name, equals, value in (item.partition("=") for item in items):
        if equals and keeps_all and given.get(name, value) != value:
            variables[name] = unknown.mark(f"whether Slurm's --export wins over the shell's {name}")
        elif equals:
            variables[name] = value
    return variables
