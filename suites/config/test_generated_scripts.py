"""`maskcheck config` never contradicts real bash, and the command that it prints instead works."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from maskcheck.errors import CannotCheck
from suites.config.generated_scripts import EAGER, FILES, MODE, generate

# It stands in for `vllm` and for `maskcheck`, and keeps the YAML file as it is at that moment.
STAND_IN = r"""#!/bin/bash
record=$RECORDS/${0##*/}-$BASHPID
printf '%s\0' "$@" > "$record.words"
for name in TORCHINDUCTOR_DETERMINISTIC TORCH_COMPILE_DISABLE; do
    printf '%s\0' "${!name}"
done > "$record.variables"
printf %s "$(<serve.yaml)" > "$record.yaml"
"""
VARIABLES = (MODE, "TORCH_COMPILE_DISABLE")
ADVICE = re.compile(r"run the script with line (\d+) changed to:\n\s*(.*)")


@dataclass(frozen=True)
class Call:
    words: list[str]
    variables: dict[str, str]
    yaml: str

    @property
    def model(self):
        return self.words[self.words.index("serve") + 1]

    @property
    def starts(self):
        """On vLLM 0.30, worked out without maskcheck."""
        is_eager = "--config" in self.words and self.yaml == EAGER
        for word in self.words:
            is_eager = {"--enforce-eager": True, "--no-enforce-eager": False}.get(word, is_eager)
        is_disabled = self.variables["TORCH_COMPILE_DISABLE"] == "1"
        return is_eager or "-O0" in self.words or is_disabled or self.variables[MODE] != "1"


def lay_out(folder, text):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in {**FILES, "run.sh": text}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content + "\n")
    (folder / "generate").chmod(0o755)


def calls_in_bash(program, text, variables, root):
    """What `program` is given, each time that the script starts it."""
    lay_out(root / "real", text)
    records = root / "real/records"
    records.mkdir()
    environment = {"PATH": f"{root}/bin:{os.defpath}", "RECORDS": str(records), **variables}
    subprocess.run(
        ["bash", "run.sh"],
        cwd=root / "real",
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    calls = []
    for path in records.glob(f"{program}-*.words"):
        values = path.with_suffix(".variables").read_text().split("\0")[:-1]
        given = dict(zip(VARIABLES, values, strict=True))
        words = path.read_text().split("\0")[:-1]
        calls.append(Call(words, given, path.with_suffix(".yaml").read_text()))
    return calls


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in "vllm", "maskcheck":
        (tmp_path / "bin" / name).write_text(STAND_IN)
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return tmp_path


@pytest.fixture
def report(judge, root, monkeypatch):
    def run(text):
        lay_out(root / "read", text)
        monkeypatch.chdir(root / "read")
        try:
            return judge("run.sh")[1]
        except CannotCheck as error:
            return str(error)

    return run


def model_on(line, text):
    return re.search(r"model\d", text.splitlines()[int(line) - 1])[0]


@pytest.mark.parametrize(
    "seeds",
    [range(150), pytest.param(range(150, 600), marks=[pytest.mark.slow, pytest.mark.ci])],
    ids=["few", "many"],
)
def test_no_verdict_contradicts_bash(report, root, seeds):
    counts, wrong = Counter(), []
    for seed in seeds:
        script = generate(seed)
        output = report(script.text)
        verdicts = re.findall(r"WILL (NOT )?START vllm serve \(line (\d+)\)", output)
        said = {model_on(line, script.text): not negation for negation, line in verdicts}
        kind = "ordinary" if script.is_ordinary else "awkward"
        for call in calls_in_bash("vllm", script.text, script.from_scheduler, root):
            counts[kind] += 1
            if call.model in said:
                counts[kind, "judged"] += 1
                counts[call.starts] += 1
            # A launch that gets no verdict must not hide behind the verdict of another.
            is_passed_over = said and call.model not in said and "NOT JUDGED" not in output
            if is_passed_over or said.get(call.model, call.starts) != call.starts:
                wrong.append(f"seed {seed}, {call}:\n{script.text}")
    print(counts)
    assert not wrong, f"{len(wrong)} launches are misjudged. The first is {wrong[0]}"
    assert counts["ordinary", "judged"] > 0.7 * counts["ordinary"]
    assert counts["awkward", "judged"] > 0.1 * counts["awkward"]
    assert min(counts[True], counts[False]) > len(seeds) / 10


@pytest.mark.parametrize(
    "text",
    [
        "f=-O0; echo >&7 || f=; vllm serve m $f",
        "f=-O0; p='@(ab|c)'; [[ ab == $p ]] && f=; vllm serve m $f",
        'f=-O0; case - in [a"-"c]) f=;; esac; vllm serve m $f',
        "f=-O0; x=a:~/b; [ $x = 'a:~/b' ] || f=; vllm serve m $f",
        "f=-O0; x=~root; [ $x = '~root' ] || f=; vllm serve m $f",
        "echo 'enforce-eager: false' > serve.y*; vllm serve m --config serve.yaml",
        "echo 'enforce-eager: false' > serve.ya$(echo m | cat)l; vllm serve m --config serve.yaml",
        "vllm serve m --port {1,-O0}",
        "vllm serve m --host $(date '+a -O0')",
    ],
)
def test_corners_of_bash_get_no_wrong_verdict(report, root, text):
    text = f"export {MODE}=1\n{text}"
    (call,) = calls_in_bash("vllm", text, {}, root)
    assert ("WILL NOT START" if call.starts else "WILL START") not in report(text)


@pytest.mark.slow
@pytest.mark.ci
def test_the_printed_line_gives_the_verdict_of_the_real_launch(report, judge, root, monkeypatch):
    tried = 0
    for seed in range(1, 100, 2):
        script = generate(seed)
        advice = ADVICE.search(report(script.text))
        # With these two, `vllm` is not the program of that name.
        if not advice or re.search(r"alias vllm|vllm\(\)", script.text):
            continue
        lines = script.text.splitlines()
        lines[int(advice[1]) - 1] = advice[2]
        real = calls_in_bash("vllm", script.text, script.from_scheduler, root)
        expected = [call.starts for call in real if call.model == model_on(advice[1], script.text)]
        got = []
        for call in calls_in_bash("maskcheck", "\n".join(lines), script.from_scheduler, root):
            Path("serve.yaml").write_text(call.yaml)
            with monkeypatch.context() as patch:
                for name, value in call.variables.items():
                    patch.setenv(name, value or "0")
                got.append(judge(*call.words[1:], engine=None)[0] == 0)
        assert sorted(got) == sorted(expected), script.text
        tried += len(got)
    assert tried > 25


def test_the_printed_line_works_with_the_real_command(report, root):
    text = f"for mode in 0 1; do\n  {MODE}=$mode vllm serve 'a b' \\\n    --port 1\ndone"
    line = ADVICE.search(report(text))[2]
    assert line == f"{MODE}=$mode maskcheck config --engine vllm==0.30.0 -- vllm serve 'a b' \\"
    (root / "bin/maskcheck").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m maskcheck "$@"\n')
    changed = text.replace(text.splitlines()[1], line)
    environment = {**os.environ, "PATH": f"{root}/bin:{os.defpath}"}
    done = subprocess.run(["bash", "-c", changed], env=environment, capture_output=True, text=True)
    assert re.findall("^WILL.*START", done.stdout, re.MULTILINE) == ["WILL START", "WILL NOT START"]
