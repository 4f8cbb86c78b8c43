"""The GitHub Action. Its check is run as a runner would run it, from what action.yml says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOWS = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/github/*.yml")]
STEPS = ACTION["runs"]["steps"] + [
    step
    for path in WORKFLOWS
    for job in yaml.safe_load(path.read_text())["jobs"].values()
    for step in job["steps"]
]


@pytest.fixture
def action(tmp_path):
    def run(**given):
        inputs = {name: keys.get("default", "") for name, keys in ACTION["inputs"].items()} | given
        (step,) = (step for step in ACTION["runs"]["steps"] if step.get("id") == "check")
        env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(tmp_path / "output"),
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        }
        for variable, value in step["env"].items():
            env[variable] = inputs[re.fullmatch(r"\$\{\{ inputs\.(\w+) \}\}", value)[1]]
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_no_script_has_an_expression_written_into_it():
    assert [step["run"] for step in STEPS if "${{" in step.get("run", "")] == []


def test_the_example_gives_the_inputs_that_the_action_has():
    (step,) = (step for step in STEPS if "/maskcheck@" in step.get("uses", ""))
    assert {"contract", "target"} <= step["with"].keys() <= ACTION["inputs"].keys()


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"contract": "keep-mask"}, "needs the inputs"),
        ({"contract": "keep-mask", "target": "fast", "options": "'open"}, "No closing quotation"),
    ],
)
def test_bad_inputs_are_refused(action, inputs, message):
    done = action(**inputs)
    assert done.returncode == 2
    assert message in done.stderr


def test_inputs_stay_text(action, tmp_path):
    done = action(contract="$(touch a)", target="x; touch b", options="--seed `touch c`")
    assert done.returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["output"]


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(("body", "status"), [("bool(bits.any())", 0), ("bool(row.any())", 1)])
def test_the_verdict_becomes_the_steps_and_its_report_is_shown(action, tmp_path, body, status):
    (tmp_path / "my sampler.py").write_text(
        "import torch\n"
        "def valid(row, vocab_size):\n"
        "    bits = (row[:, None] >> torch.arange(32) & 1).flatten()[:vocab_size]\n"
        f"    return {body}\n"
    )
    options = "--examples 30 \\\n  --device cpu\n"
    done = action(contract="bitmask-valid", target="my sampler.py:valid", options=options)
    assert done.returncode == status, done.stdout + done.stderr
    report = tmp_path / (tmp_path / "output").read_text().strip().removeprefix("report=")
    assert (tmp_path / "summary").read_text() == (report / "summary.md").read_text()
    assert bool(list(report.glob("cases/*.json"))) == bool(status)
