"""What the launcher, the device and the rest of a verl config mean for a verdict."""

import re

import pytest

from maskcheck.errors import CannotCheck
from suites.config.samples import FAILING, LAUNCH, OPTIONS, ROLLOUT, SAFE, SECTION, WITH_VERL, verl

NEW = "vllm==0.35.0"
COMPILED = f"{LAUNCH} {ROLLOUT}.enforce_eager=False"
NO_BENCHMARK = f"+{ROLLOUT}.{OPTIONS}.benchmark_combo_kernel=false"
ACTOR = "actor_rollout_ref.actor"


@pytest.fixture
def launch(judge):
    """Judges a command on the small stand-in for verl's config folder."""

    def run(command, engine=NEW):
        return judge(*WITH_VERL, "--", *command.split(), engine=engine)

    return run


@pytest.mark.parametrize("engine", ["vllm==0.30.0", "vllm==0.32.0", NEW, "vllm==1.0"])
def test_no_release_of_vllm_sees_verls_flag(launch, engine):
    status, text = launch(FAILING, engine)
    assert status == 1
    assert "benchmark_combo_kernel true (vLLM's default)" in text
    assert "Or use vLLM" not in text
    assert "verl's server builds vLLM's config where Inductor's flag is off" in text


@pytest.mark.parametrize(
    "setting",
    [
        f"+{ROLLOUT}.{OPTIONS}.deterministic=true",
        "+ray_kwargs.ray_init.runtime_env.env_vars.TORCHINDUCTOR_DETERMINISTIC=1",
    ],
)
def test_from_0_32_vllm_sees_the_option_and_the_variable(launch, setting):
    assert launch(f"{FAILING} {setting}")[0] == 0
    assert launch(f"{FAILING} {setting}", "vllm==0.31.0")[0] == 1


@pytest.mark.parametrize("content", [{}, {"compilation_config": {}}, {"full_determinism": True}])
def test_from_0_32_the_verdict_needs_the_launcher(check, content):
    with pytest.raises(CannotCheck, match=r"hangs on the launcher.*benchmark_combo_kernel"):
        check(content, engine=NEW)
    assert check(content, "--merged", engine=NEW)[0] == 0
    assert check(content, engine="vllm==0.31.0")[0] == 1


def test_a_config_that_settles_it_needs_no_launcher(check):
    assert check({SECTION: SAFE}, engine=NEW)[0] == 0


@pytest.mark.parametrize(
    ("more", "words", "status_when_on"),
    [
        ("", "it would not start with full_determinism", 1),
        (NO_BENCHMARK, "It would also start with full_determinism.", 0),
        (f"{ROLLOUT}.enforce_eager=True", "with full_determinism, but not when compiled", 0),
        ("+trainer.device=npu", "It would also start with full_determinism.", 0),
    ],
)
def test_with_determinism_off_it_says_what_would_happen(launch, more, words, status_when_on):
    status, text = launch(f"{COMPILED} {more}")
    assert (status, words in text) == (0, True)
    assert ("Fix: " in text) == bool(status_when_on)
    assert launch(f"{FAILING} {more}")[0] == status_when_on


def test_what_would_happen_may_be_unknown(judge):
    # Without verl's config, its default for enforce_eager is not known.
    status, text = judge(f"{ROLLOUT}.full_determinism=false")
    assert status == 0
    assert "With full_determinism, the verdict hangs on enforce_eager" in text


def test_ascend_compiles_without_inductor(launch):
    status, text = launch(f"{FAILING} +trainer.device=npu")
    assert status == 0
    assert "Inductor is not used, because of vllm-ascend's own compiler" in text
    assert "would not start" not in text
    assert "NCCL" not in text
    assert "trainer.device=npu" in launch(f"{FAILING} +trainer.device=cuda")[1]


@pytest.mark.parametrize(
    ("device", "config", "words"),
    [
        ("npu", {"backend": "inductor"}, "Ascend"),
        ("npu", {"mode": 1}, "Ascend"),
        ("xpu", {}, "trainer.device should be cuda or npu"),
        ("${device}", {}, "hangs on trainer.device"),
    ],
)
def test_a_device_that_is_not_known_is_not_judged(check, device, config, words):
    with pytest.raises(CannotCheck, match=words):
        check(verl(config) | {"trainer": {"device": device}})


def test_an_unknown_device_does_not_matter_if_it_starts_on_both(check):
    assert check(verl({SECTION: SAFE}) | {"trainer": {"device": "${device}"}})[0] == 0


def lacking(text):
    return re.findall(r"^ (\S+=\S+): ", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ("", []),
        (
            "++algorithm.use_kl_in_reward=true",
            ["actor_rollout_ref.ref.fsdp_config.full_determinism=true"],
        ),
        (
            "reward.reward_model.enable=true reward.reward_model.rollout.name=vllm",
            ["reward.reward_model.rollout.full_determinism=true"],
        ),
        (
            f"++{ROLLOUT}.agent.default_agent_loop=tool_agent",
            [f"{ROLLOUT}.agent.default_agent_loop=single_turn_agent"],
        ),
    ],
)
def test_settings_that_verl_requires_are_named_until_they_are_set(launch, more, expected):
    command = f"{FAILING} {NO_BENCHMARK} {more}"
    status, text = launch(command)
    always = ["trainer.use_v1=false", f"{ACTOR}.fsdp_config.full_determinism=true"]
    assert (status, lacking(text)) == (0, always + expected)
    status, text = launch(" ++".join([command, *lacking(text)]))
    assert (status, lacking(text)) == (0, [])


def test_nothing_is_required_with_determinism_off(launch):
    assert lacking(launch(COMPILED)[1]) == []


def test_the_setting_is_that_of_the_training_engine(launch):
    veomni = launch(f"{FAILING} +{ACTOR}.veomni.full_determinism=false")[1]
    assert lacking(veomni) == ["trainer.use_v1=false", f"{ACTOR}.veomni.full_determinism=true"]
    megatron = launch(f"{FAILING} model_engine=megatron")[1]
    assert lacking(megatron) == ["trainer.use_v1=false"]
    assert "Megatron engine does not act on full_determinism" in megatron
