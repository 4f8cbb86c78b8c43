"""Launch scripts are read as bash reads them, and are never run."""

import contextlib
import io
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from maskcheck.config import starters, unknown
from maskcheck.config.shell import programs, syntax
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


def test_the_sample_scripts_are_found():
    assert len(SCRIPTS) == 18


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_settings_equal_those_of_bash_and_hydra(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_read_as_bash_and_hydra_do(path, tmp_path, TRAINER_CONFIG)


STARTING = {"arithmetic", "dotted_options", "json_string", "ray_job", "slurm_job"}


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("path", SCRIPTS, ids=lambda path: path.stem)
def test_verdict_on_each_script(judge, path):
    assert judge(path, *WITH_VERL)[0] == (0 if path.stem in STARTING else 1)


SETUP = """e=; s=' a  b '; p=/x/y.tar.gz; n=7; a=(one "t wo" ''); none=(); unset u\n"""
ARGUMENTS = ["1", "2 3"]
WORDS = r"""
$e "$e" ''$e $s "$s" x${s}y "${a[@]}" ${a[@]} "${a[*]}" "<${a[@]}>" "${none[@]}" "${none[*]}"
$a ${a[0]} "$@" "$*" $# ${2} "$3" "${u[@]}"
${u:-x y} "${u:-x y}" ${u:-"x y"} "${u:-'x'}" ${u-x} ${e-x} ${e:-x} ${e+x} ${e:+x}
"${u:+x}" ${n:+-n $n} ${e:+-e $e} ${n:?is needed}
${u:-{"a":1}} "${u:-}" "${none[@]:-d}" ${none[@]+"${none[@]}"} "${none[@]+"${none[@]}"}"
a\ b \$n "\$n \a \\ \"" '\$n' a#b ~ ~/x "~" a.b=~/x a=[a,b] '*' {a} "{a,b}" a\\b
$((n/2)) $((n%4)) $((2+n*(1-3))) $((n>3)) $(($n-1-2))
$(echo a  b) "$(echo "$s")" $(dirname $p) $(dirname y) `echo $n` $(echo a >&2) $(cd / && pwd)
"""


@pytest.mark.parametrize("words", WORDS.strip().splitlines())
def test_words_expand_as_in_bash(words):
    home = {"HOME": "/home/me"}
    in_bash = ["/bin/bash", "-c", f"{SETUP}printf '%s\\0' {words}", "bash", *ARGUMENTS]
    real = subprocess.run(in_bash, env=home, capture_output=True, text=True)
    (way,) = shell.ways_through(f"{SETUP}vllm serve {words}", "", ARGUMENTS, home)
    ((_, command),) = way.launches
    ours = [unknown.cause(word) or word for word in command.words[2:]]
    assert ours == real.stdout.split("\0")[:-1]


@pytest.mark.parametrize(
    "line", ["touch ran", "x=$(mkdir ran)", "echo > ran", ". ./other.sh", "eval touch ran"]
)
def test_nothing_is_run(script, tmp_path, line):
    (tmp_path / "other.sh").write_text("mkdir ran\n")
    with contextlib.suppress(CannotCheck):
        script(f"{line}\n{SERVE}")
    assert not (tmp_path / "ran").exists()


def test_only_a_script_needs_shfmt(script, judge, check, monkeypatch):
    monkeypatch.setattr("sys.path", [])  # No distribution is found any more.
    syntax._shfmt.cache_clear()
    with pytest.raises(CannotCheck, match="needs shfmt: pip install shfmt-py"):
        script(SERVE)
    assert judge("--", "TORCHINDUCTOR_DETERMINISTIC=1", "vllm", "serve", "m")[0] == 1
    assert check({"enforce_eager": True})[0] == 0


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
    assert script(f"{FAILING} {EAGER}=$(nproc)", "--merged")[0] == 0
    assert script(f"{SERVE} --port $PORT --max-model-len=$(nproc) -tp $N")[0] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{FAILING} {EAGER}=$MY_EAGER", "$MY_EAGER, which neither the script nor this shell sets"),
        (f"{FAILING} {EAGER}=$(nproc)", "`nproc` on line 1"),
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
        (f"if ls x; then f=-O0; else f=; fi\n{SERVE} $f", "depends on `ls x` on line 1"),
        (f"f=; [ -e x ] && f=-O0\n{SERVE} $f", "depends on `[ -e x ]` on line 1"),
        (f"if [ -e x ]; then\n{SERVE}\nfi", "depends on `[ -e x ]` on line 1"),
        (f"{SERVE} --port $(cat port)", "the flags depend on `cat port`"),
        (f"f=--x; {SERVE} ${{f/x/enforce-eager}}", "the flags depend on `${f/x/enforce-eager}`"),
        (f"{SERVE} *", "the files that `*` on line 2 matches"),
        ("export TORCHINDUCTOR_DETERMINISTIC=$(nproc)\nvllm serve m", "hangs on TORCHINDUCTOR_DET"),
        (f"source absent.env\n{SERVE}", "may set anything, and there is no file"),
        (f"{SERVE} --config a.yaml &\ncp b.yaml a.yaml", "`cp b.yaml a.yaml` on line 3 may change"),
        (f"{SERVE} --config a.yaml | tee a.yaml", "`tee a.yaml` on line 2 writes a file"),
        (f"hf download x --local-dir d\n{SERVE} --config d/a.yaml", "that the script writes"),
        (f"cd absent\n{FAILING}", "which verl it runs depends on `cd absent` on line 1"),
        ("docker run vllm/vllm-openai --config a.yaml", "a.yaml is a file in the container"),
        ("ssh node vllm serve m", "what 'ssh' starts is not followed"),
        ("tmux new 'vllm serve m'", "what 'tmux' starts is not followed"),
        (
            "docker run --env-file x vllm/vllm-openai --model m",
            "--env-file does to the environment",
        ),
        ("$MY_VLLM serve m", "the command depends on $MY_VLLM"),
        ("sbatch other.sh", "what 'sbatch' starts is not followed"),
        ("ssh node <<E\nvllm serve m\nE", "what 'ssh' starts is not followed"),
        ("bash other.sh", "what 'bash' starts is not followed"),
        ("make serve", "unless `make serve` on line 1 does"),
        (f"[ $# -ge 1 ] || exit 2\n{SERVE}", "stops at `exit 2` on line 1"),
        ("echo vllm serve m; pkill -f 'vllm serve'", "no command that starts verl"),
        (f'a=1\n{SERVE} "b', "line 3: not valid bash"),
        (". ./run.sh", "`. ./run.sh` on line 1 of ./run.sh is not among"),
        ("x=ab\n" + "x=$x$x\n" * 40, "grows past the limit"),
        ("( " * 20_000 + "a" + " )" * 20_000, "nested too deeply"),
        ("[ -e x ] || :\n" * 8 + ":\n" * 100, "20,000 steps"),
        ("[ -e x ] || :\n" * 12, "more than 256 ways"),
        ("".join(f"vllm serve m{n}\n" for n in range(40)), "limit of 32 launches"),
    ],
    ids=lambda value: value[-40:],
)
def test_script_that_cannot_be_judged_says_why(script, text, cause):
    with pytest.raises(CannotCheck, match=re.escape(cause)):
        script(text)


@pytest.mark.parametrize(
    "line",
    [
        "sed -i.bak s/a/b/ serve.yaml",
        "cp conf/serve.yaml .",
        "python make_config.py",
        "pip install vllm==0.29.0",
        "conda activate mine",
        "echo > serve.yaml",
        "echo > $MY_FILE",
        "echo >> run.sh",
        "for f in -O0 ''; do :; done",
        "while read f; do :; done",
        "f() { :; }",
        "eval f=",
        "trap f= DEBUG",
        "alias vllm=true",
        "declare -x A=1",
        "export $(cat .env)",
        "export TORCH_COMPILE_DISABLE = 1",
        "setenv TORCH_COMPILE_DISABLE 1",
        "set TORCH_COMPILE_DISABLE=1",
        "set -f",
        "IFS=,",
        "#!/bin/zsh",
        "#!/bin/bash -l",
        "#PBS -l nodes=2",
        "#SBATCH --chdir=/elsewhere",
        "#SBATCH --export-file=x",
    ],
)
def test_an_unlisted_line_is_named_with_the_command_to_run(script, line):
    with pytest.raises(CannotCheck) as error:
        script(f"{line}\nA=1 vllm serve m -O0", "--merged")
    assert f"vllm serve (line 2): `{line}` on line 1 " in str(error.value)
    assert str(error.value).endswith(
        "run the script with line 2 changed to:\n"
        "  A=1 maskcheck config --engine vllm==0.30.0 --merged -- vllm serve m -O0"
    )


@pytest.mark.parametrize("top", ["#SBATCH --nodes=2", "# sbatch --nodes=2 run.sh"])
def test_a_schedulers_variable_does_not_take_its_default(script, monkeypatch, top):
    text = f"{top}\nf=-O0\nif [ ${{SLURM_NNODES:-1}} -gt 1 ]; then f=; fi\n{SERVE} $f"
    with pytest.raises(CannotCheck, match=r"depends on `\[ \$\{SLURM_NNODES:-1\} -gt 1 \]`"):
        script(text)
    assert script(f"{top}\n{SERVE} --nnodes ${{SLURM_NNODES:-1}}")[0] == 1
    monkeypatch.setenv("SLURM_NNODES", "1")  # A new job does not get this job's value.
    if top.startswith("#SBATCH"):
        with pytest.raises(CannotCheck, match="SLURM_NNODES"):
            script(text)
    else:
        assert script(text)[0] == 0


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_config_that_is_written_under_another_name_is_not_judged(script, tmp_path, link):
    (tmp_path / "serve.conf").write_text("enforce-eager: true\n")
    link(tmp_path / "serve.yaml", tmp_path / "serve.conf")
    assert script(f"echo > serve.log\n{SERVE} --config serve.yaml")[0] == 0
    with pytest.raises(CannotCheck, match="reads a file that the script writes"):
        script(f"echo 'port: 1' > serve.conf\n{SERVE} --config serve.yaml")


@pytest.mark.parametrize("test", ["[[ level=3 -eq 3 ]]", "e=level=3; [[ 0 -lt e ]]"])
def test_arithmetic_in_double_brackets_may_set_a_variable(script, test):
    with pytest.raises(CannotCheck, match="on line 2 is not among"):
        script(f"level=0\n{test}\n{SERVE} -O$level")


def test_the_manual_lists_every_program_and_starter():
    manual = (Path(__file__).parents[2] / "docs/reference/config.md").read_text()
    names = (programs.LISTED | starters.FIRST_WORDS) - {"$"}
    assert [name for name in names if f"`{name}" not in manual] == []


def test_a_verdict_says_what_it_left_out(script):
    status, text = script(f"{SERVE} -O${{MY_LEVEL:-0}} &\nuntil curl x; do sleep 1; done")
    assert status == 0
    assert "This shell does not set MY_LEVEL" in text
    assert "read only as far as `until curl x; do sleep 1; done` on line 3" in text


def test_verl_is_looked_for_on_the_launchs_pythonpath(script, tmp_path):
    shutil.copytree(TRAINER_CONFIG, tmp_path / "fork/verl/trainer/config")
    assert "fork/verl/trainer/config" in script(f"export PYTHONPATH=fork\n{LAUNCH}")[1]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (f"if ls x; then p=1; else p=2; fi\n{SERVE} --port $p", 1),
        (f'{SERVE} --port "$(cat port)" --served-model-name ${{HOME##*/}}', 1),
        (f"f=-O0; (f=); f= | cat\n{SERVE} $f", 0),
        (f"false && sed -i s/a/b/ a.yaml\nhf download m --local-dir m\n{SERVE}", 1),
        (f"set -e\n{SERVE} -O0\nfalse\nvllm serve m", 0),
        (f"{FAILING} 2>&1 | tee log\npython convert.py --from $MY_FOLDER", 1),
        (f"{SERVE} -O0\nexit\nvllm serve m", 0),
        (f"{SERVE} -O0\ncat <<E\nvllm serve m\nE", 0),
        ("TORCHINDUCTOR_DETERMINISTIC=1\nvllm serve m", 0),
        ("export V=1; unset V; V=1; vllm serve m".replace("V", "TORCHINDUCTOR_DETERMINISTIC"), 0),
        ("$ vllm serve m", 0),
        ("TORCHINDUCTOR_DETERMINISTIC=1 echo\nvllm serve m", 0),
        ("TORCHINDUCTOR_DETERMINISTIC=1 srun uv run vllm serve m", 1),
        ("export TORCHINDUCTOR_DETERMINISTIC=1\ndocker run vllm/vllm-openai --model m", 0),
        ("docker run -e TORCHINDUCTOR_DETERMINISTIC=1 vllm/vllm-openai:latest --model m", 1),
        ("TORCHINDUCTOR_DETERMINISTIC=1 $PY -m vllm.entrypoints.openai.api_server --model m", 1),
    ],
)
def test_what_reaches_the_engine(script, text, status):
    assert script(text)[0] == status


def test_each_launch_has_its_own_verdict_and_the_rest_are_named(script, tmp_path):
    (tmp_path / "inner.sh").write_text("vllm serve m\n")
    status, text = script(f"{SERVE} -O0 &\n. ./inner.sh\npython -m sglang.launch_server\n")
    assert status == 1
    assert re.findall("^(?:WILL|NOT).*", text, re.MULTILINE) == [
        "WILL START vllm serve (line 2)",
        "WILL NOT START vllm serve (line 1 of ./inner.sh)",
        "NOT JUDGED SGLang's server (line 4)",
    ]
    assert script(f"{SERVE} -O0\nvllm serve m $MY_FLAGS")[0] == 2


def test_arguments_and_variables_reach_the_script(script, judge, monkeypatch):
    assert script(f'{FAILING} "$@"', f"{EAGER}=True")[0] == 0
    assert judge("--", "bash", "run.sh", f"{EAGER}=True")[0] == 0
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
