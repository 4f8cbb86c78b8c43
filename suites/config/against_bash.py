"""Runs one of our own scripts in real bash, and composes what it passes with Hydra alone."""

import os
import subprocess
from pathlib import Path

import hydra
from omegaconf import OmegaConf

from maskcheck.config import commands, environment, interpolation, keys, overrides, unknown, verl
from maskcheck.config.folders import Folders
from maskcheck.config.shell import script

STAND_INS = {
    "python3": 'printf "%s\\0" "$@" > "$RECORD.words"; env -0 > "$RECORD.variables"',
    "srun": 'while [[ $1 == -* ]]; do shift; done; exec "$@"',
    "ray": 'while [[ $1 != -- ]]; do shift; done; shift; exec "$@"',
    "nvidia-smi": "true",
}


def run_in_bash(path, folder):
    """The arguments and the environment that the trainer gets, and the shell's own environment."""
    (folder / "bin").mkdir(exist_ok=True)
    for name, body in STAND_INS.items():
        (folder / "bin" / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
        (folder / "bin" / name).chmod(0o755)
    shell = {"PATH": f"{folder}/bin:{os.defpath}", "HOME": "/home/me", "RECORD": f"{folder}/got"}
    subprocess.run(["bash", path], cwd=folder, env=shell, check=True, capture_output=True)
    words = (folder / "got.words").read_text().split("\0")[:-1]
    lines = (folder / "got.variables").read_text().split("\0")[:-1]
    start = words.index("verl.trainer.main_ppo") + 1
    return words[start:], dict(line.split("=", 1) for line in lines), shell


def compose_with_hydra(words, config_folder):
    flags = dict(word.split("=") for word in words if word.startswith("--"))
    with hydra.initialize_config_dir(str(config_folder), version_base=None):
        name = flags.get("--config-name", "ppo_trainer")
        return hydra.compose(name, [word for word in words if not word.startswith("--")])


def is_same(ours, theirs):
    """Equal, type for type, wherever we claim to know the value."""
    if unknown.cause(ours):
        return str(theirs).startswith(unknown.known_start(ours))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(is_same(ours[k], theirs[k]) for k in ours)
    return type(ours) is type(theirs) and ours == theirs


def assert_read_as_bash_and_hydra_do(path, folder, config_folder):
    words, variables, shell = run_in_bash(path, folder)
    theirs = compose_with_hydra(words, config_folder)

    first_way = next(script.ways_through(path.read_text(), str(path), [], shell))
    ((_, command),) = first_way.launches
    launch = commands.recognise(command.words)
    folders = Folders(Path.cwd(), config_folder)
    ours = overrides.of_command(launch.program, launch.arguments, folders, command.environment).tree
    assert is_same(ours, OmegaConf.to_container(theirs))

    resolved = interpolation.resolve(ours, command.environment)
    for place in verl.ROLLOUT, verl.REWARD:
        for key in "name", keys.EAGER, keys.DETERMINISM, keys.ARGUMENTS:
            expected = OmegaConf.select(theirs, keys.dotted((*place, key)), default="???")
            assert keys.table_at(resolved, place)[key] == expected

    if "ray" not in launch.starter:  # The stand-in for Ray sets no variables.
        passed = commands.variables_of(launch, command)
        for name in environment.WATCHED:
            assert passed.get(name) == variables.get(name), name
