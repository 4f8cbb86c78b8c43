"""Launch scripts are read as bash reads them, and are never run."""

import io
import re
import subprocess

import pytest

from maskcheck.config import unknown
from maskcheck.config.shell import script as shell
from maskcheck.errors import CannotCheck
from suites.config.against_bash import assert_read_as_bash_and_hydra_do
from suites.config.samples import (
    FAILING,
    LAUNCH,
    OPTIONS,
    ROLLOUT,
    SCRIPTS,
    TRAINER_CONFIG,
    WITH_VERL,
)

EAGER = f"{ROLLOUT}.enforce_eager"
SERVE = "export TORCHINDUCTOR_DETERMINISTIC=1\nvllm serve m"
"""Does not start on vLLM 0.30. It needs no Hydra, which keeps the tests of the shell quick."""


def test_there_are_twenty_scripts():
    assert len(SCRIPTS) == 20


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_settings_equal_those_of_bash_and_hydra(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_read_as_bash_and_hydra_do(path, tmp_path, TRAINER_CONFIG)


STARTING = {"arithmetic", "dotted_options", "functions", "json_string", "ray_job", "slurm_loop"}


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_verdict_on_each_script(judge, path):
    assert judge(path, *WITH_VERL)[0] == (0 if path.stem in STARTING else 1)


SETUP = (
    """e=; s=' a  b '; p=/x/y.tar.gz; n=7; a=(one "t wo" ''); none=(); unset u; set -- 1 '2 3'\n"""
)
WORDS = r"""
$e "$e" ''$e $s "$s" x${s}y "${a[@]}" ${a[@]} "${a[*]}" "<${a[@]}>" "${none[@]}" "${none[*]}"
$a ${a[1]} "${a[-2]}" ${#a[@]} ${#p} "${a[@]:1}" "$@" "$*" $# "${@:2}" "${@:1:1}" ${2} "$3"
${u:-x y} "${u:-x y}" ${u:-"x y"} "${u:-'x'}" ${u-x} ${e-x} ${e:-x} ${e+x} ${e:+x}
"${u:+x}" ${n:+-n $n} ${e:+-e $e}
${u:-{"a":1}} "${u:-}" ${u:=z} $u "${none[@]:-d}" ${none[@]+"${none[@]}"} "${none[@]+"${none[@]}"}"
${p#*/} ${p##*/} ${p%.*} ${p%%.*} ${p/./_} ${p//./_} ${p:3} ${p:1:3} ${p^^} "${p#"/x"}" ${p//\//_}
a\ b \$n "\$n \a \\ \"" '\$n' $'a\tb' a#b ~ ~/x "~" a.b=~/x [a,b] {a} "{a,b}" a\\b
$((n/2)) $((-n/2)) $((-n%4)) $((2+n*(1-3))) $((n>3&&n<9)) $(($n-1-2)) $((!n))
$(echo a  b) "$(echo "$s")" $(dirname $p) $(basename $p) $(dirname y) `echo $n`
"""


@pytest.mark.parametrize("words", WORDS.strip().splitlines())
def test_words_expand_as_in_bash(words):
    home = {"HOME": "/home/me"}
    program = f"{SETUP}printf '%s\\0' {words}"
    real = subprocess.run(["/bin/bash", "-c", program], env=home, capture_output=True, text=True)
    (way,) = shell.ways_through(program, shell.first_shell("", [], home))
    ours = [unknown.cause(word) or word for word in way.commands[-1].words[2:]]
    assert ours == real.stdout.split("\0")[:-1]


def test_nothing_is_run(script, tmp_path):
    (tmp_path / "other.sh").write_text("touch ran-1\n")
    text = f"touch ran-2; x=$(touch ran-3); echo > ran-4; . other.sh; eval touch ran-5\n{SERVE}"
    assert script(text)[0] == 1
    assert not list(tmp_path.glob("ran-*"))


def test_overrides_that_settle_the_verdict_need_no_verl(script):
    status, text = script(FAILING)
    assert status == 1
    assert f"WILL NOT START {ROLLOUT} (line 1)" in text
    assert "verl is not installed" in text
    status, text = script(f"{LAUNCH} {EAGER}=True")
    assert status == 0
    assert "full_determinism not known (the verdict is the same" in text
    with pytest.raises(CannotCheck, match=r"hangs on enforce_eager.*verl's default.*--verl-config"):
        script(f"{LAUNCH} {ROLLOUT}.full_determinism=True")
    assert script(f"{LAUNCH} {ROLLOUT}.full_determinism=True", *WITH_VERL)[0] == 1


def test_unknown_values_matter_only_where_the_verdict_hangs_on_them(script):
    unknowns = "data.train_files=$DATA/a trainer.experiment_name=$(date) data.$KEY=1"
    assert script(f"{FAILING} {unknowns}")[0] == 1
    assert script(f"{FAILING} {EAGER}=$(probe)", engine="vllm==0.35.0")[0] == 0
    assert script(f"{SERVE} --port $PORT --max-model-len=$(probe) -tp $N")[0] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{FAILING} {EAGER}=$MY_EAGER", "$MY_EAGER, which neither the script nor this shell sets"),
        (f"{FAILING} {EAGER}=$(probe)", "`$(probe)` on line 1"),
        (f"{FAILING} $MY_EXTRA", "the overrides depend on $MY_EXTRA"),
        (f"{FAILING} {ROLLOUT}.$MY_KEY=1", "the overrides depend on $MY_KEY"),
        (f"{FAILING} {ROLLOUT}.name=$1", "give the script's arguments"),
        (f"{FAILING} +{ROLLOUT}.{OPTIONS}={{a:1,b:2}}", "which bash expands"),
        (f"{FAILING} {ROLLOUT}.{OPTIONS}.combo_kernels=true", "To append to your config use +"),
        (f"{FAILING} {ROLLOUT}.enforce_eagr=True", "is it 'enforce_eager'"),
        (f"{FAILING} --multirun", "several runs"),
        (f"{FAILING} --config-name=mine", "there is no mine.yaml"),
        (f"{FAILING}\xa0{EAGER}=True", "\\xa0"),
        (f"python3 -m verl.trainer.main_ppo {EAGER}=True", f"add {ROLLOUT}.name=vllm"),
        (f"python3 -m recipe.mine.main_mine {EAGER}=True", "recipe.mine.main_mine is not found"),
        (f"{LAUNCH} \\ \n {EAGER}=True", "on line 2 would run as a command of its own"),
        (f"{SERVE} \\\n # --port 1 \\\n --enforce-eager", "would run as a command of its own"),
        (f"{SERVE} \\\n # a remark\n --enforce-eager", "would run as a command of its own"),
        (f"{SERVE} \\\n\n --enforce-eager", "would run as a command of its own"),
        (f"{SERVE} --trust-remote-code $MY_FLAGS", "the flags depend on $MY_FLAGS"),
        (
            f"if probe; then f=--enforce-eager; else f=; fi\n{SERVE} $f",
            "depends on `probe` on line 1",
        ),
        (f"f=; [ -e x ] && f=-O0\n{SERVE} $f", "depends on `[ -e x ]` on line 1"),
        (f"f=; while read x; do f=-O0; done <y\n{SERVE} $f", "depend on `while read x"),
        (f"read f\n{SERVE} $f", "depend on `read f`"),
        (f"declare -A m=([a]=-O0)\n{SERVE} ${{m[a]}}", "depend on `declare -A"),
        (f"IFS=,; f=a,-O0\n{SERVE} $f", "how IFS splits"),
        ("export TORCHINDUCTOR_DETERMINISTIC=$(probe)\nvllm serve m", "hangs on TORCHINDUCTOR_DET"),
        (f"source absent.env\n{SERVE}", "may set anything, and there is no file"),
        (f'eval "$(probe)"\n{SERVE}', "runs depends on `$(probe)`"),
        (f"export $(cat .env)\n{SERVE}", "the variables that export sets depend on"),
        (f"echo > a.yaml\n{SERVE} --config a.yaml", "the script writes a.yaml itself"),
        ("ssh node vllm serve m", "what 'ssh' starts is not followed"),
        ("tmux new 'vllm serve m'", "what 'tmux' starts is not followed"),
        (
            "docker run --env-file x vllm/vllm-openai --model m",
            "--env-file does to the environment",
        ),
        ("set TORCH_COMPILE_DISABLE=1", "sets no variable in bash"),
        ("setenv TORCH_COMPILE_DISABLE 1", "it sets no variable"),
        ("export\xa0TORCH_COMPILE_DISABLE=1", "it sets no variable"),
        ("export TORCH_COMPILE_DISABLE = 1", "'=' is not a variable's name"),
        ("$MY_VLLM serve m", "the command depends on $MY_VLLM"),
        ("sbatch other.sh", "what 'sbatch' starts is not followed"),
        ("ssh node <<E\nvllm serve m\nE", "the here-document or input of ssh is not followed"),
        ("bash absent.sh", "it runs another script"),
        (f"[ $# -ge 1 ] || exit 2\n{SERVE}", "stops at `exit 2` on line 1"),
        ("echo vllm serve m; pkill -f 'vllm serve'", "no command that starts verl"),
        (f'a=1\n{SERVE} "b', "line 3: not valid bash"),
        ("f() { f; }; f", "nested deeper than the limit"),
        (". run.sh", "nested deeper than the limit"),
        ("x=ab\n" + "x=$x$x\n" * 40, "grows past the limit"),
        ("( " * 20_000 + "a" + " )" * 20_000, "nested too deeply"),
        ("for a in 1 2 3 4 5 6 7 8; do " * 8 + ":" + "; done" * 8, "20,000 steps"),
        ("".join(f"probe {n} && x={n}\n" for n in range(12)), "more than 256 ways"),
        ("".join(f"vllm serve m{n}\n" for n in range(40)), "limit of 32 launches"),
    ],
    ids=lambda value: value[-40:],
)
def test_script_that_cannot_be_judged_says_why(script, text, cause):
    with pytest.raises(CannotCheck, match=re.escape(cause)):
        script(text)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (f"if probe; then p=1; else p=2; fi\n{SERVE} --port $p", 1),
        (f"[ $D = a ] && f=x\n[ $D = a ] || f=-O0\n[ $D != a ] || f=-O0\n{SERVE} $f", 0),
        (f"until curl x; do sleep 1; done; while true; do probe && break; done\n{SERVE}", 1),
        (f'env; source ~/.bashrc; eval "$(conda shell.bash hook)"\n{SERVE}', 1),
        (f"f=-O0; (f=); f= | cat; g() {{ local f=; }}; g\n{SERVE} $f", 0),
        (f"e=true; cat > a.yaml <<E\nenforce-eager: $e\nE\n{SERVE} --config a.yaml", 0),
        (f"{SERVE} -O0\nexit\nvllm serve m", 0),
        (f"{SERVE} -O0\nunused() {{ vllm serve m; }}\ncat <<E\nvllm serve m\nE", 0),
        ("TORCHINDUCTOR_DETERMINISTIC=1\nvllm serve m", 0),
        ("export V=1; unset V; V=1; vllm serve m".replace("V", "TORCHINDUCTOR_DETERMINISTIC"), 0),
        ("$ vllm serve m", 0),
        ("TORCHINDUCTOR_DETERMINISTIC=1 true\nvllm serve m", 0),
        ("TORCHINDUCTOR_DETERMINISTIC=1 srun bash -c 'uv run vllm serve m'", 1),
        ("export TORCHINDUCTOR_DETERMINISTIC=1\ndocker run vllm/vllm-openai --model m", 0),
        ("docker run -e TORCHINDUCTOR_DETERMINISTIC=1 vllm/vllm-openai:latest --model m", 1),
        ("TORCHINDUCTOR_DETERMINISTIC=1 $PY -m vllm.entrypoints.openai.api_server --model m", 1),
    ],
)
def test_what_reaches_the_engine(script, text, status):
    assert script(text)[0] == status


def test_each_launch_has_its_own_verdict_and_the_rest_are_named(script, tmp_path):
    (tmp_path / "inner.sh").write_text('vllm serve m "$@"\n')
    status, text = script(f"{SERVE} -O0 &\nbash inner.sh\npython -m sglang.launch_server\n")
    assert status == 1
    assert re.findall("^(?:WILL|NOT).*", text, re.MULTILINE) == [
        "WILL START vllm serve (line 2)",
        "WILL NOT START vllm serve (line 1 of inner.sh)",
        "NOT JUDGED SGLang's server (line 4)",
    ]
    assert script(f"{SERVE} -O0\nvllm serve m $MY_FLAGS")[0] == 2


def test_arguments_and_variables_reach_the_script(script, monkeypatch):
    assert script(f'{FAILING} "$@"', f"{EAGER}=True")[0] == 0
    assert "does not pass on its argument" in script(FAILING, f"{EAGER}=True")[1]
    monkeypatch.setenv("MY_LEVEL", "0")
    assert script(f"{SERVE} -O${{MY_LEVEL:-2}}")[0] == 0


def test_a_recipe_is_composed_from_its_own_config_without_importing_it(script, tmp_path):
    (tmp_path / "recipe/config").mkdir(parents=True)
    (tmp_path / "recipe/__init__.py").write_text("raise SystemExit")
    (tmp_path / "recipe/main.py").write_text(
        "raise SystemExit\n@hydra.main(config_path='config', config_name='mine')\ndef main(c): ..."
    )
    (tmp_path / "recipe/config/mine.yaml").write_text(
        "hydra: {searchpath: ['pkg://recipe.config', 'file://verl/trainer/config']}\n"
        "defaults: [ppo_trainer, _self_]\n"
        "actor_rollout_ref: {rollout: {full_determinism: true, enforce_eager: false}}\n"
    )
    for options in WITH_VERL, ():
        assert script(f"python -m recipe.main {ROLLOUT}.name=vllm", *options)[0] == 1


CLEAN = f"#!/bin/bash\n# a remark\n{SERVE} \\\n  -cc '{{\"mode\": 0}}'\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace("remark", "caf\xe9").encode("cp1252"),
        CLEAN.replace("  ", "\t").rstrip(),
        CLEAN.replace("#!/bin/bash", ""),
    ],
)
def test_untidy_script_reads_as_a_clean_one(check, judge, content, monkeypatch):
    clean = check(CLEAN, name="run.sh")
    assert check(content, name="run.txt") == clean
    data = content.encode() if isinstance(content, str) else content
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert judge("-") == clean
