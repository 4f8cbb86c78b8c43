"""Writes launch scripts at random, from ordinary lines and from awkward ones.

Each script sets variables, changes files, and starts `vllm serve` once or twice. Whether a launch
starts hangs on three things that the lines can change: $flags, the YAML file, and the environment.
"""

import random
from dataclasses import dataclass

MODE = "TORCHINDUCTOR_DETERMINISTIC"
EAGER, COMPILED = "enforce-eager: true", "enforce-eager: false"

FILES = {
    "serve.yaml": EAGER,
    "conf/serve.yaml": COMPILED,
    "conf/eager.yaml": EAGER,
    "flags.txt": "--no-enforce-eager",
    "port.txt": "8000 --no-enforce-eager",
    "on.env": f"export {MODE}=1\nflags=",
    "off.env": f"unset {MODE}",
    "venv/bin/activate": f"deactivate() {{ :; }}\nexport {MODE}=1\nflags=",
    "generate": f"#!/bin/sh\necho '{COMPILED}' > serve.yaml",
}

CHANGES = (
    "flags=--enforce-eager",
    "flags=",
    "flags=-O0",
    'flags="--port 1 $flags"',
    "flags+=' --no-enforce-eager'",
    "flags=${MY_FLAGS:---enforce-eager}",
    "flags=${flags:+-O0}",
    "flags=$(echo -O0)",
    "flags=$([ -f serve.yaml ] && echo -O0 || echo --no-enforce-eager)",
    "more=(--enforce-eager)",
    'more+=(--port "$((n * 2))")',
    "more=()",
    "n=$((n + 1))",
    f"export {MODE}=1",
    f"export {MODE}=0",
    f"export {MODE}=${{MY_MODE:-1}}",
    f"export n=1 {MODE}=$((n % 2))",
    f"{MODE}=1",
    f"unset {MODE}",
    "export TORCH_COMPILE_DISABLE=1",
    "set -a",
    "set -e",
    "cd conf",
    "cd absent",
    "source ./on.env",
    ". ./off.env",
    "mkdir -p logs",
    "echo started > run.log",
    "stamp=$(date +%s)",
    "false",
)
REWRITES = (
    "sed -i.bak s/true/false/ serve.yaml",
    "sed -i s/true/false/ ./serve.yaml",
    "cp conf/serve.yaml .",
    "mv conf/serve.yaml serve.yaml",
    "ln -sf conf/serve.yaml serve.yaml",
    "cat conf/serve.yaml > conf/../serve.yaml",
    f"echo '{COMPILED}' >| serve.yaml",
    f"echo '{COMPILED}' | tee serve.yaml run.log",
    f"name=serve.$(echo yaml | cat); echo '{COMPILED}' > $name",
    f"cat > serve.yaml <<END\n{COMPILED}\nEND",
    "./generate",
    "sh generate",
    "stamp=$(./generate)",
    ": ${MY_NOTHING:-$(./generate)}",
    "echo flags= >> off.env; . ./off.env",
)
TRICKS = (
    "for flags in -O0 ''; do :; done",
    "while [ $n -lt 3 ]; do n=$((n + 1)); flags=; done",
    "reset() { flags=; }; reset",
    "eval flags=",
    "trap flags= DEBUG",
    "read flags < flags.txt",
    "printf -v flags %s --no-enforce-eager",
    "declare -n other=flags; other=",
    f"declare -x {MODE}=1",
    f"export -n {MODE}",
    f": $(({MODE} = 1))",
    "unset flags; : ${flags:=-O0}",
    "let n++",
    "source venv/bin/activate",
    "pushd conf",
    "flags=$(cat flags.txt)",
    'flags="--port $(cat port.txt)"',
    "flags=${flags/--enforce-eager/}",
    "IFS=,; flags=--port,1,--no-enforce-eager",
    "more[0]=--no-enforce-eager",
    'shopt -s expand_aliases; alias vllm="TORCH_COMPILE_DISABLE=1 vllm"',
    'vllm() { command vllm "$@" -O0; }',
    'set -- -O0; flags="$*"',
)
CONDITIONS = (
    "[ $n -gt 1 ]",
    '[ -z "$flags" ]',
    '[ "${MY_DEVICE:-gpu}" = gpu ]',
    "[[ $flags == *eager* && $n -lt 3 ]]",
    "[[ ! -n $flags && $n == 1 || $n == 2 ]]",
    "(( n % 2 ))",
    "[ -f serve.yaml ]",
    "[ -d absent ]",
    "! grep -q true serve.yaml",
    '[ "${SLURM_NNODES:-1}" -gt 1 ]',
    '[ -z "${SLURM_JOB_ID:-}" ]',
    '[ "${CUDA_VISIBLE_DEVICES:-0}" = 0 ]',
)
WRAPPERS = (
    *["{a}"] * 6,
    "if {test}; then\n{a}\nelse\n{b}\nfi",
    "if {test}; then\n{a}\nfi",
    "{test} && {{\n{a}\n}}",
    "{test} || {{\n{a}\n}}",
    "{test} || exit 1",
    "case $n in\n1|3)\n{a}\n;;\n*)\n{b}\n;;\nesac",
    "(\n{a}\n)",
    "{{\n{a}\n}} | cat",
    "out=$(\n{a}\n)",
)
STARTERS = (*[""] * 6, f"{MODE}=1 ", f"env {MODE}=1 ", f"env -u {MODE} ", "timeout 60 ", "nohup ")
AWKWARD_STARTERS = ("env -C conf ", "command ", "timeout 60 env -S TORCH_COMPILE_DISABLE=1 ")
ARGUMENTS = ("$flags", '"${more[@]}"', '$flags "${more[@]}"', "--config serve.yaml $flags")
ENDINGS = (*[""] * 4, " 2>&1 | tee run.log", " > run.log", " & wait")
AROUND_A_LAUNCH = (*["{launch}"] * 5, "if {test}; then\n{launch}\nfi", "(\n{a}\n{launch}\n)")
AWKWARD_AROUND_A_LAUNCH = (
    "for pass in 1 2; do\n{launch}\n{a}\ndone",
    "for flags in --enforce-eager ''; do\n{launch}\ndone",
    "until [ $n -gt 2 ]; do\n{launch}\nn=$((n + 1)); flags=\ndone",
    "start() {{\n{launch}\n}}\nstart\n{a}\nstart",
)
SLURM = {"SLURM_NNODES": "2", "SLURM_JOB_ID": "7", "CUDA_VISIBLE_DEVICES": "0,1"}


@dataclass(frozen=True)
class Script:
    text: str
    is_ordinary: bool
    from_scheduler: dict[str, str]
    """What the script gets when it really runs, and maskcheck does not."""


def generate(seed):
    rng = random.Random(seed)
    is_ordinary, is_batch = seed % 2 == 0, rng.random() < 0.25

    def pick(ordinary, awkward=()):
        return rng.choice(
            awkward if awkward and not is_ordinary and rng.random() < 0.3 else ordinary
        )

    def fill(template, **more):
        a, b = (pick(CHANGES, REWRITES + TRICKS) for _ in range(2))
        return template.format(a=a, b=b, test=pick(CONDITIONS), **more)

    lines = ["#!/bin/bash", *(["#SBATCH --nodes=2"] if is_batch else [])]
    lines += [f"export {MODE}=1", f"n=1; more=(); flags={rng.choice(['', '--enforce-eager'])}"]
    for number in range(rng.choice([1, 1, 2])):
        lines += [fill(pick(WRAPPERS)) for _ in range(rng.randint(1, 4))]
        # The model's name tells the test which launch a record belongs to.
        launch = f"vllm serve model{number} {pick(ARGUMENTS, ['--config serve.yaml'])}"
        launch = pick(STARTERS, AWKWARD_STARTERS) + launch + pick(ENDINGS)
        lines.append(fill(pick(AROUND_A_LAUNCH, AWKWARD_AROUND_A_LAUNCH), launch=launch))
    return Script("\n".join(lines) + "\n", is_ordinary, SLURM if is_batch else {})
