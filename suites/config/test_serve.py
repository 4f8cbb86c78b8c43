"""`vllm serve` lines, and the environment's side of determinism."""

import json
import re
import shlex

import pytest

from maskcheck.errors import CannotCheck
from suites.config.samples import BOTH, FAILING, LAUNCH, ROLLOUT, SAFE, SECTION, WITH_VERL, verl

NEW = "vllm==0.35.0"
FATAL = shlex.quote(json.dumps({SECTION: BOTH}))
SERVE = "TORCHINDUCTOR_DETERMINISTIC=1 vllm serve m"

FLAGS = [
    ("", 0),
    (f"--compilation-config {FATAL}", 1),
    (f"--compilation_config={FATAL}", 1),
    (f"-cc {FATAL} --enforce-eager", 0),
    (f"-cc {FATAL} --enforce_eager --no-enforce-eager", 1),
    (f"-cc {FATAL} -O0", 0),
    (f"-cc {FATAL} -O 0", 0),
    (f"-cc {FATAL} --optimization-level=0 -O3", 1),
    (f"-cc {FATAL} -cc '{{}}'", 0),
    (f"-cc.cudagraph_mode=NONE -cc {FATAL}", 0),
    (f"-cc.{SECTION}.combo_kernels=true -cc.{SECTION}.benchmark_combo_kernel true", 1),
    (f"-cc.{SECTION}.benchmark_fusion=true -cc.mode=none", 0),
    (f"-cc.mode=0 --compilation-config.{SECTION}.benchmark_fusion=true", 1),
    ("--config fatal.yaml", 1),
    ("-cc.mode=3 --config fatal.yaml", 0),
    ("--config fatal.yaml --enforce-eager", 0),
]
FATAL_FILE = json.dumps({"compilation-config": {SECTION: BOTH}, "enforce-eager": False})


@pytest.mark.parametrize(("flags", "status"), FLAGS)
def test_flags(judge, tmp_path, flags, status):
    (tmp_path / "fatal.yaml").write_text(FATAL_FILE)
    in_one_word = judge(f"{SERVE} {flags}", engine=NEW)
    assert in_one_word[0] == status
    assert judge("--", *shlex.split(f"{SERVE} {flags}"), engine=NEW) == in_one_word


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--enforce-eager=false", "takes no value"),
        ("--enforce-eager False", "takes no value"),
        ("--enforce-eagre", "is it --enforce-eager"),
        ("-enforce-eager", "is it --enforce-eager"),
        ("--enforce", "is it --enforce-eager"),
        ("\u2013enforce-eager", "typographic"),
        ("--port 1\xa0--enforce-eager", "no-break space"),
        ("'--enforce-eager --port 1'", "it has a space"),
        ("-cc", "needs a value"),
        ("-cc \"{'mode': 0}\"", "should be a mapping or a JSON string"),
        (f"-cc.{SECTION}.combo_kernels=False", "a string, which Python takes as true"),
        ("-O.mode=0", "optimization_level should be"),
        ("--config=a.yaml", "no equals sign"),
        ("--config absent.yaml", "there is no file"),
    ],
)
def test_flags_that_would_be_misread(judge, flags, cause):
    with pytest.raises(CannotCheck, match=re.escape(cause)):
        judge(f"{SERVE} {flags}")


@pytest.mark.parametrize(
    ("variables", "engine", "status", "said"),
    [
        ("", "0.30", 0, "it would not start with TORCHINDUCTOR_DETERMINISTIC=1"),
        ("TORCHINDUCTOR_DETERMINISTIC=1", "0.30", 1, "true (TORCHINDUCTOR_DETERMINISTIC)"),
        ("TORCHINDUCTOR_DETERMINISTIC=1", "0.35", 0, "Dynamo turns"),
        ("TORCHINDUCTOR_DETERMINISTIC=true", "0.30", 0, "has no effect: only 1"),
        ("TORCHINDUCTOR_DETERMINISTIC=1 TORCH_COMPILE_DISABLE=1", "0.30", 0, "because of TORCH_"),
        ("TORCHINDUCTOR_DETERMINISTIC=1 VLLM_USE_BREAKABLE_CUDAGRAPH=1", "0.30", 0, "because of V"),
        ("TORCHINDUCTOR_DETERMINISTIC=1 TORCHINDUCTOR_MULTI_KERNEL=1", "0.35", 1, "Fix: unset"),
        ("TORCHINDUCTOR_DETERMINISTIC=1 CUBLAS_WORKSPACE_CONFIG=:0:0", "0.35", 0, "not a determ"),
        ("TORCHINDUCTOR_DETERMINISTIC=1 PYTHONHASHSEED=random", "0.35", 0, "another order"),
        ("VLLM_BATCH_INVARIANT=1", "0.30", 0, "does not turn on Inductor's deterministic mode"),
        ("VLLM_BATCH_INVARIANT=true", "0.35", 1, "is read as a number"),
        ("VLLM_BATCH_INVARIANT=1 NCCL_ALGO=Ring", "0.30", 0, "mode sets allreduce:tree."),
        ("VLLM_BATCH_INVARIANT=0 NCCL_ALGO=Ring", "0.30", 0, "NCCL_ALGO Ring (the launch)"),
    ],
)
def test_variables(judge, variables, engine, status, said):
    result = judge(f"{variables} vllm serve m", engine=f"vllm=={engine}")
    assert result[0] == status
    assert said in result[1]


def test_this_shell_counts_for_a_file(check, monkeypatch):
    content = verl(None, full_determinism=False)
    assert check(content)[0] == 0
    monkeypatch.setenv("TORCHINDUCTOR_DETERMINISTIC", "1")
    status, text = check(content)
    assert status == 1
    assert "TORCHINDUCTOR_DETERMINISTIC 1 (this shell)" in text


def test_who_wins_under_verl(script):
    exports = "export NCCL_ALGO=Tree NCCL_PROTO=simple VLLM_BATCH_INVARIANT=0"
    status, text = script(f"{exports} TORCHINDUCTOR_DETERMINISTIC=0\n{FAILING}", engine=NEW)
    assert status == 1
    assert (
        "NCCL_ALGO ring,tree;allreduce:tree (vLLM's batch-invariant mode, "
        "over Tree from the launch, over Ring from verl's full_determinism)"
    ) in text
    lost = re.findall(r"(\w+)=\w+,? .*is lost", text)
    assert lost == ["NCCL_ALGO", "VLLM_BATCH_INVARIANT", "TORCHINDUCTOR_DETERMINISTIC"]


def test_training_workers_lose_values_too(script):
    actor = "actor_rollout_ref.actor.fsdp_config.full_determinism=True"
    exports = "export CUBLAS_WORKSPACE_CONFIG=:4096:8 VERL_DISABLE_FLASH_ATTN_CE=0"
    text = script(f"{exports}\n{LAUNCH} {actor}", *WITH_VERL)[1]
    assert "In the training workers, CUBLAS_WORKSPACE_CONFIG=:4096:8, from the launch, is" in text
    assert "keep flash-attn's cross-entropy kernel" in text


def test_variables_of_ray(check, script):
    variables = {"runtime_env": {"env_vars": {"TORCHINDUCTOR_BENCHMARK_FUSION": "1"}}}
    assert check(verl({SECTION: SAFE}) | {"ray_kwargs": {"ray_init": variables}})[0] == 1
    given = shlex.quote(json.dumps(variables["runtime_env"]))
    assert script(f"ray job submit --runtime-env-json={given} -- {FAILING}", engine=NEW)[0] == 1
    with pytest.raises(CannotCheck, match="whether the Ray cluster was started with"):
        script(f"export TORCH_COMPILE_DISABLE=1\nray job submit -- {FAILING}")


def test_what_is_set_behind_the_launchers_back_is_not_judged(script, judge):
    with pytest.raises(CannotCheck, match="leave both to verl"):
        script(f"export VERL_FULL_DETERMINISM=1 VERL_SEED=1\n{LAUNCH}", *WITH_VERL)
    with pytest.raises(CannotCheck, match="TORCHDYNAMO_DISABLE"):
        judge(f"TORCHDYNAMO_DISABLE=1 {SERVE}")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "NCCL_ALGO=Ring python -m sglang.launch_server --tp 2 --enable-deterministic-inference",
            "is lost: SGLang's deterministic inference sets allreduce:tree",
        ),
        (f"{FAILING} {ROLLOUT}.name=sglang", "verl does not pass full_determinism on to SGLang"),
    ],
)
def test_sglang_gets_no_verdict_but_its_environment_is_shown(script, capsys, text, said):
    with pytest.raises(CannotCheck, match="only vllm is known"):
        script(text)
    assert said in capsys.readouterr().out
