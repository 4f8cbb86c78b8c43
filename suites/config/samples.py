"""What the tests of `maskcheck config` share."""

from pathlib import Path

SECTION = "inductor_compile_config"
BOTH = {"combo_kernels": True, "benchmark_combo_kernel": True}
SAFE = BOTH | {"benchmark_combo_kernel": False}

TRAINER_CONFIG = Path(__file__).parent / "trainer_config"
"""A small config folder with the layout of verl's."""
WITH_VERL = ("--verl-config", str(TRAINER_CONFIG))
SCRIPTS = sorted(Path(__file__).parent.glob("scripts/*.sh"))

ROLLOUT = "actor_rollout_ref.rollout"
OPTIONS = f"engine_kwargs.vllm.compilation_config.{SECTION}"
LAUNCH = f"python3 -m verl.trainer.main_ppo {ROLLOUT}.name=vllm"
FAILING = f"{LAUNCH} {ROLLOUT}.full_determinism=True {ROLLOUT}.enforce_eager=False"
"""A launch that does not start on vLLM 0.30."""


def verl(compilation_config, engine=(), **rollout):
    arguments = {"compilation_config": compilation_config, **dict(engine)}
    return {"actor_rollout_ref": {"rollout": {"engine_kwargs": {"vllm": arguments}, **rollout}}}
