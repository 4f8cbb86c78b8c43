"""A file is recognised for what it is, or refused."""

import io
import json
import re

import pytest
import yaml

from maskcheck.config import interpolation
from maskcheck.errors import CannotCheck
from suites.config.samples import (
    BOTH,
    OPTIONS,
    ROLLOUT,
    SAFE,
    SECTION,
    TRAINER_CONFIG,
    WITH_VERL,
    verl,
)

NEW = "vllm==0.35.0"
EAGER = {"enforce_eager": True}
FATAL = {SECTION: BOTH}
PAIR = [f"+{ROLLOUT}.{OPTIONS}.{key}=true" for key in BOTH]
SWITCHES = [f"{ROLLOUT}.full_determinism=true", f"{ROLLOUT}.enforce_eager=false"]
POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "spec": {"containers": [{"args": ["--compilation-config", json.dumps(FATAL)]}]},
}
ROLLOUT_SECTION = verl(FATAL)["actor_rollout_ref"]["rollout"]


@pytest.mark.parametrize("engine", [NEW, None])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"name": "my-package", "version": "1.0"}, "its keys ('name', 'version'). Give a launch"),
        ({"architectures": ["Qwen3ForCausalLM"], "hidden_size": 8}, "a model's config"),
        ({"model": "gpt-4o", "port": 4000}, "no engine's settings"),
        ({"cache_dir": "/tmp/x"}, "no engine's settings"),
        ({"tensor-parallel-size": 2, "mem-fraction-static": 0.8}, "SGLang's 'mem-fraction-static'"),
        ({"model": "m", "tensor_parallel_size": 2, "max_batch_size": 8}, "TensorRT-LLM's"),
        ({"name": "vllm", "version": "1.0"}, "no engine's settings"),
        ({"mode": "async", "workers": 3}, "no engine's settings"),
        ({"custom_ops": [], "lr": 1, "epochs": 3}, "no engine's settings"),
        ({"mode": "train", "epochs": 3}, "no engine's settings"),
        ({"model": "resnet", "port": 1, "optimization_level": 0, "x": {"y": 1}}, "no engine's"),
        ({"full_determinism": True, "param_offload": False}, "no engine's settings"),
        ({"rollout": {"steps": 3}}, "no engine's settings"),
        ({"actor_rollout_ref": {"actor": {}}}, "there is no actor_rollout_ref.rollout"),
        ({f"{ROLLOUT}.{OPTIONS}.{key}": True for key in BOTH}, "its dots are not expanded"),
        (verl(None, **{"engine_kwargs.vllm.enforce_eager": True}), "its dots are not expanded"),
        (POD, "a Kubernetes 'Pod'. Give the container's command"),
        ({"rollout": "${x}"}, "rollout depends on ${x}, which does not resolve"),
        ({"actor_rollout_ref": {"rollout": "${x}"}}, "rollout depends on ${x}"),
        ({"actor_rollout_ref": "${x}"}, "actor_rollout_ref depends on ${x}"),
        ({"defaults": ["absent", "_self_"]}, "Could not load 'absent'"),
        ({"backend": "${x}", **FATAL}, "backend depends on ${x}"),
        ({"backend": "Inductor", **FATAL}, "backend should be inductor or eager, in lower case"),
        ({"backend": "mine.Backend", **FATAL}, "what another backend does"),
        (verl('{"backend": "${x}"}'), "backend should be"),
        (verl(None, name="vLLM"), "name should be vllm"),
        (verl(None) | {"enforce_eager": True}, f"enforce_eager belongs under {ROLLOUT}"),
        (
            {"actor_rollout_ref": {"rollout": ROLLOUT_SECTION, "enforce_eager": True}},
            f"actor_rollout_ref.enforce_eager belongs under {ROLLOUT}",
        ),
        ({"rollout": {"engine_kwargs": {"enforce_eager": True}}}, "belongs under rollout"),
        (verl({"enforce_eager": True}), "compilation_config.enforce_eager belongs under"),
        (verl(None, {"full_determinism": False}), "vllm.full_determinism belongs under"),
        (verl(None, optimization_level=0), "optimization_level belongs under"),
        ({"model": "m", "compilation-config": {"enforce-eager": True}}, "belongs at the top level"),
        ({"enforce-eager": True, "enforce_eager": False}, "set twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_understood_gets_no_verdict(check, content, cause, engine):
    with pytest.raises(CannotCheck, match=re.escape(cause)):
        check(content, engine=engine)


@pytest.mark.parametrize(
    ("content", "status"),
    [
        ({"model": "m", "compilation_config": FATAL}, 1),
        ({"compilation_config": json.dumps(FATAL)}, 1),
        ({"model": "m", "compilation-config": FATAL, "enforce-eager": True}, 0),
        ({"model": "m", "tensor-parallel-size": 2}, 0),
        ({"compilation_config": FATAL, "optimization_level": 0}, 0),
        ({"compilation_config": {"mode": 3, **FATAL}, "optimization_level": 0}, 1),
        ({"optimization_level": 0, **FATAL}, 0),
        ({"name": "vllm", "mode": "async", **ROLLOUT_SECTION}, 1),
        ({"mode": "async", "enforce_eager": False}, 1),
        ({"backend": "eager", **FATAL}, 0),
        ({"full_determinism": True, "enforce_eager": False, **FATAL}, 1),
        ({"full_determinism": True, "enforce_eager": False, "compilation_config": FATAL}, 1),
        ({"full_determinism": True, "temperature": 1.0}, 1),
        ({"rollout": {"gpu_memory_utilization": 0.5}}, 1),
        (verl(json.dumps({"cache_dir": "${absent}", **FATAL})), 1),
        ({"x": "inductor", "compilation_config": {"backend": "${x}", **FATAL}}, 1),
        ({"x": ROLLOUT_SECTION, "rollout": "${x}"}, 1),
        (verl({"cache_dir": "${absent}", SECTION: SAFE}), 0),
        (verl(FATAL, {"enforce_eager": None}, enforce_eager=True), 0),
        (verl({SECTION: SAFE}) | {"rollout": {"nnodes": 1}}, 0),
        ({"cudagraph_modes": "FULL", "custom_ops": []}, 1),
    ],
)
def test_shapes_that_are_read(check, content, status):
    assert check(content, engine=NEW)[0] == status


@pytest.mark.parametrize("content", [{}, {"mode": 3, "cache_dir": "x"}, {"backend": "inductor"}])
def test_a_small_compilation_config_is_judged(check, content):
    assert check(content)[0] == 1


@pytest.mark.parametrize(
    "content",
    [
        {"model": "m", "host": "0.0.0.0", "port": 8000, "tensor-parallel-size": 2},
        {"model": "m", "max_model_len": 8},
        {"model": "m", "compilation-config": FATAL},
        {"compilation-config": json.dumps(FATAL)},
        {"port": 1, "compilation_config": FATAL},
    ],
)
def test_a_serve_file_gets_the_verdict_of_its_command(check, judge, monkeypatch, content):
    for status in (0, 1):
        monkeypatch.setenv("TORCHINDUCTOR_DETERMINISTIC", str(status))
        assert check(content)[0] == judge("vllm serve --config config.yaml")[0] == status


def test_an_optimization_level_alone(check):
    assert "because of mode" in check({"optimization_level": 0})[1]


@pytest.mark.parametrize("options", [BOTH, SAFE])
@pytest.mark.parametrize("use", ["*cc", "{<<: *cc, mode: 3}"])
@pytest.mark.parametrize("key", ["x-shared", "compilation_config"])
def test_anchor_under_a_top_level_key(check, key, use, options):
    text = (
        f"{key}: &cc {json.dumps({SECTION: options})}\n"
        "actor_rollout_ref:\n"
        f"  rollout: {{engine_kwargs: {{vllm: {{compilation_config: {use}}}}}}}"
    )
    assert check(text) == check(verl({SECTION: options}))


def with_reward(enable, **rollout):
    section = {"name": "vllm", "full_determinism": True, "enforce_eager": False} | rollout
    model = {"enable": enable, "rollout": section}
    return verl({SECTION: SAFE}) | {"reward": {"reward_model": model}}


def test_the_reward_model_has_its_own_verdict(check):
    status, text = check(with_reward(True))
    assert status == 1
    assert f"WILL START {ROLLOUT}" in text
    assert "WILL NOT START reward.reward_model.rollout" in text
    for content, status, line in [
        (with_reward(True, enforce_eager=True), 0, "WILL START reward"),
        (with_reward(False), 0, "NOT LAUNCHED reward"),
        (with_reward(True, name="sglang"), 0, "NOT JUDGED reward"),
        (with_reward("${x}"), 2, "NOT JUDGED reward"),
    ]:
        result = check(content)
        assert (result[0], line in result[1]) == (status, True)


def test_teachers_and_the_older_reward_keys_are_judged(check):
    engine, safe = {"name": "vllm", "full_determinism": True}, verl({SECTION: SAFE})
    teachers = {"teacher_model": {"inference": engine}, "math": {"inference": engine}}
    status, text = check(safe | {"distillation": {"enabled": True, "teacher_models": teachers}})
    assert status == 1
    assert "NOT LAUNCHED distillation.teacher_models.teacher_model.inference" in text
    assert "WILL NOT START distillation.teacher_models.math.inference" in text
    older = {"reward_model": {"enable": True, "rollout": engine}}
    assert check(safe | older)[0] == 1
    assert check(with_reward(False) | older)[0] == 2


def test_a_section_that_is_not_known_is_named(check):
    assert "NOT JUDGED judge.engine" in check(verl(None) | {"judge": {"engine": EAGER}})[1]


def test_a_whole_config_without_full_determinism_has_it_off(check, tmp_path):
    (tmp_path / "old.yaml").write_text(yaml.safe_dump(verl(None, name="vllm", enforce_eager=False)))
    assert check({"defaults": ["old"], "trainer": {}, "algorithm": {}})[0] == 0
    assert check({"defaults": ["old"]})[0] == 1  # An excerpt, so it is assumed to be on.


def test_the_stock_config_is_composed_and_lacks_its_engine(judge):
    stock = TRAINER_CONFIG / "ppo_trainer.yaml"
    with pytest.raises(CannotCheck, match=f"add {ROLLOUT}.name=vllm"):
        judge(stock)
    status, text = judge(stock, f"{ROLLOUT}.name=vllm")
    assert (status, "full_determinism false" in text) == (0, True)


def test_a_defaults_list_is_composed(check):
    bare = {"defaults": ["ppo_trainer", "_self_"]}
    for options in WITH_VERL, ():
        with pytest.raises(CannotCheck, match="name is not set"):
            check(bare, *options)
    assert check(bare | verl(FATAL), *WITH_VERL)[0] == 0
    assert check(bare | verl(FATAL, full_determinism=True), *WITH_VERL)[0] == 1


def test_overrides_however_they_are_given(judge, check, monkeypatch):
    words = [f"{ROLLOUT}.name=vllm", *SWITCHES, *PAIR]
    expected = judge(*words, engine=NEW)
    assert expected[0] == 1
    assert check(words, name="overrides.yaml", engine=NEW) == expected
    assert check("\n".join(words), name="overrides.txt", engine=NEW) == expected
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(yaml.safe_dump(words).encode())))
    assert judge("-", engine=NEW) == expected
    assert judge("--", "python", "-m", "verl.trainer.main_ppo", *words, engine=NEW)[0] == 1
    assert check(verl(FATAL), f"{ROLLOUT}.enforce_eager=true", engine=NEW)[0] == 0
    assert check(verl(FATAL), f"~{ROLLOUT}.{OPTIONS}.combo_kernels", engine=NEW)[0] == 0
    with pytest.raises(CannotCheck, match="none of these overrides is of verl's"):
        check(["db=mysql", "db.port=1"])


def test_overrides_apply_to_the_config_that_hydra_recorded(check, tmp_path):
    (tmp_path / "mine.yaml").write_text(
        yaml.safe_dump(verl(FATAL, full_determinism=False, enforce_eager=False))
    )
    sources = [{"path": str(tmp_path), "schema": "file", "provider": "main"}]
    record = {"hydra": {"job": {"config_name": "mine"}, "runtime": {"config_sources": sources}}}
    (tmp_path / "hydra.yaml").write_text(yaml.safe_dump(record))
    assert check(SWITCHES[:1], name="overrides.yaml", engine=NEW)[0] == 1


def test_the_limits_hold_in_what_hydra_reads(check, tmp_path, monkeypatch):
    (tmp_path / "deep.yaml").write_text("a: " + "[" * 40 + "]" * 40)
    with pytest.raises(CannotCheck, match=r"deep\.yaml: nested deeper"):
        check({"defaults": ["deep"]})
    monkeypatch.setattr(interpolation, "MAX_SECONDS", 0.2)
    doubling = {f"a{n + 1}": f"${{a{n}}}${{a{n}}}" for n in range(24)} | {"a0": "x"}
    for content in doubling | verl(None, name="${a24}"), verl("${actor_rollout_ref}"):
        with pytest.raises(CannotCheck, match=r"expand without end|does not resolve"):
            check(content)


def test_without_hydra_only_what_needs_it_is_refused(check, script, monkeypatch):
    monkeypatch.setattr(interpolation, "has_hydra", lambda: False)
    assert check(verl(FATAL, prompt_length="${x}"))[0] == 1
    assert script("vllm serve m")[0] == 0
    for content in SWITCHES, verl(None, enforce_eager="${x}"), {"defaults": ["a"]}:
        with pytest.raises(CannotCheck, match=re.escape("pip install 'maskcheck[hydra]'")):
            check(content)
