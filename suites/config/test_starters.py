"""No variable reaches an engine unseen, and no engine starts unnamed."""

import re

import pytest

from maskcheck.errors import CannotCheck
from suites.config.samples import ROLLOUT

NAME = "TORCHINDUCTOR_DETERMINISTIC"
ON = f"{NAME}=1"
SERVE = "vllm serve m"
IMAGE = "vllm/vllm-openai"
VERL = (
    f"python3 -m verl.trainer.main_ppo {ROLLOUT}.name=vllm {ROLLOUT}.full_determinism=False "
    f"{ROLLOUT}.enforce_eager=False"
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"env $(cat .env) {SERVE}", "env sets depend on `cat .env`"),
        (f"env $(cat .env | xargs) {VERL}", "`xargs` on line 1"),
        (f"env $MY_VARS {SERVE}", "depends on $MY_VARS"),
        (f"timeout 5 env $MY_NAME=1 {SERVE}", "env sets depend on $MY_NAME"),
        (f"docker run --rm $MY_ENV {IMAGE}:latest --model m", "docker run sets depend on $MY_ENV"),
        (f"docker run -e $MY_ENV mine {SERVE}", "docker run sets depend on $MY_ENV"),
        (f"srun $MY_FLAGS {SERVE}", "depends on $MY_FLAGS"),
        (f"srun bash -c '{SERVE}'", "what 'srun' starts"),
        (f"srun ./wrapper {SERVE}", "what './wrapper' starts"),
        (f"uv run --directory other {SERVE}", "uv run --directory does"),
        (f"srun --task-prolog=x {SERVE}", "srun --task-prolog=x does"),
        (f"srun env -i {SERVE}", "env -i does to the environment"),
        (f"timeout 5 ssh node {SERVE}", "what 'ssh' starts"),
        (f"ray job submit $MY_FLAGS -- {VERL}", "depends on $MY_FLAGS"),
        (f"#SBATCH --export=ALL,{ON}\nexport {NAME}=0\nsrun {SERVE}", "whether Slurm's --export"),
        (f"{ON} ray start --head\n{VERL}", f"`ray start` and the launch differ on {NAME}"),
        (f"srun env {ON} ray start --head &\n{VERL}", "`ray start` and the launch differ"),
        (f"ray start --head\nexport {ON}\n{VERL}", "`ray start` and the launch differ"),
        (f"ssh node '{ON} ray start'\n{VERL}", "on line 1 may change the files or variables"),
        (f"{ON} ray start --head\nray job submit -- {VERL}", "the Ray cluster was started with"),
    ],
)
def test_an_unknown_environment_is_named(script, text, cause):
    with pytest.raises(CannotCheck, match=re.escape(cause)):
        script(text)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (f"#!/bin/bash\n#SBATCH --export=ALL,{ON}\nsrun {SERVE}", 1),
        (f'#SBATCH -N 1 --export "{ON}" # why\n{SERVE}', 1),
        (f"##SBATCH --export={ON}\ntrue\n#SBATCH --export={ON}\n{SERVE}", 0),
        (f"#SBATCH --export=NONE\nexport {ON}\nsrun {SERVE}", 0),
        (f"#SBATCH --export=NONE\nexport {ON}\nsrun --export=ALL {SERVE}", 1),
        (f"srun --export=ALL,{ON} {SERVE}", 1),
        (f"#!/bin/bash -a\n{ON}\n{SERVE}", 1),
        (f"#!/usr/bin/env -S bash -eo allexport\n{ON}\n{SERVE}", 1),
        (f"#!/bin/bash -eux\n{ON}\n{SERVE}", 0),
        (f"export {ON}\nray start --head\n{VERL}", 1),
        (f"{ON} ray start --head\nray stop\n{VERL}", 0),
        (f"{ON} ray start --head\n{SERVE}", 0),
        (f"srun -w $MY_NODE --gres=$MY_GPUS env A=$MY_A {ON} timeout $MY_TIME {SERVE}", 1),
        (f"docker run --name $MY_NAME -v $MY_DATA:/d -e {ON} $MY_IMAGE {SERVE}", 1),
        (f"export {ON}\nsrun docker run {IMAGE} --model m", 0),
        (f"env {ON} $MY_PYTHON -m vllm.entrypoints.openai.api_server", 1),
    ],
)
def test_a_known_environment_is_followed(script, text, status):
    assert script(text)[0] == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (f"cat <<E | sbatch\n#!/bin/bash\n{SERVE}\nE", 2),
        (f'echo "{SERVE}" | bash', 2),
        (f"job='{SERVE}'; printf %s \"$job\" | tee log | ssh node", 2),
        (f"bash <<< '{SERVE}'", 2),
        ("bash < job", 2),
        ("cat job | sudo bash", 2),
        ("sbatch job.slurm", 2),
        (f"for n in 1 2; do {SERVE}; done", 2),
        ("make; nohup $MY_COMMAND", 2),
        ("make; python -m $MY_MODULE", 2),
        ("trl vllm-serve --model b", 2),
        ("python -m trl.scripts.vllm_serve", 2),
        ("python -m vllm.entrypoints.openai.run_batch", 2),
        ("python -m verl.trainer.main_generation_server", 2),
        ("vllm bench throughput", 2),
        ("lm_eval --model vllm", 2),
        (f"{ON} python vllm/entrypoints/openai/api_server.py --model m", 1),
        (f"{ON} uvx vllm@0.30.0 serve m", 1),
    ],
)
def test_a_second_engine_is_judged_or_named(script, text, status):
    result = script(f"vllm serve a --enforce-eager &\n{text}")
    assert result[0] == status
    assert ("NOT JUDGED" if status == 2 else "WILL NOT START") in result[1]


def test_commands_that_start_no_engine_leave_the_status_alone(script):
    others = (
        "docker ps | grep vllm | xargs docker stop",
        "echo vllm is up | tee log",
        "vllm bench serve --backend vllm",
        "python -m pip show vllm",
    )
    assert script("\n".join((SERVE, *others)))[0] == 0


def test_the_release_is_that_of_the_image_unless_one_is_given(script):
    new, old = (f"docker run -e {ON} {IMAGE}:{tag} --model m" for tag in ("v0.35.0", "v0.30.0-cu1"))
    status, text = script(new, engine=None)
    assert (status, "vLLM 0.35.0 (the launch)" in text) == (0, True)
    assert script(old, engine=None)[0] == 1
    status, text = script(new, engine="vllm==0.30.0")
    assert (status, "names vLLM 0.35.0, but --engine wins" in text) == (1, True)
