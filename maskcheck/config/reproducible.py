"""The settings that verl's guide to full determinism (docs/advance/determinism.md) requires.

An engine starts without them, but two runs then differ.
"""

from collections.abc import Iterator
from typing import Any

from maskcheck.config import keys
from maskcheck.config.keys import DETERMINISM, dotted

_ROLLOUT = "actor_rollout_ref.rollout"
_ACTOR = "actor_rollout_ref.actor"
_REWARD = "reward.reward_model"
_SINGLE_TURN = "single_turn_agent"
_FSDP, _MEGATRON = "fsdp_config", "megatron"
_OTHER_TRAINING_ENGINES = (_MEGATRON, "veomni", "torchtitan")


def lacking(config: dict[Any, Any]) -> Iterator[str]:
    """A line for each setting that a deterministic launch lacks, with what goes wrong without it.

    A key that is absent has verl's default. A value that is not known is not said to be wrong.
    """
    settings = {
        dotted((*place, key)): value
        for place, table in keys.tables(config)
        for key, value in table.items()
    }

    def is_on(name: str, default: bool = False) -> bool:
        return settings.get(name, default) in (True, 1)

    def is_off(name: str) -> bool:
        return not settings.get(name)

    has_reward_model = is_on(f"{_REWARD}.enable")
    rollout, reward = f"{_ROLLOUT}.{DETERMINISM}", f"{_REWARD}.rollout.{DETERMINISM}"
    if not (is_on(rollout) or (has_reward_model and is_on(reward))):
        return
    if is_on("trainer.use_v1", default=True):
        yield "trainer.use_v1=false: the V1 trainer collects outputs in the order that they finish."
    if is_off(rollout):
        yield f"{rollout}=true: the rollout is not deterministic."

    engine = _training_engine(settings)
    has_reference = is_on(f"{_ACTOR}.use_kl_loss") or is_on("algorithm.use_kl_in_reward")
    if engine == _MEGATRON:
        yield f"The actor needs it too, but verl's Megatron engine does not act on {DETERMINISM}."
    else:
        actor, reference = f"{_ACTOR}.{engine}", f"actor_rollout_ref.ref.{engine}"
        if is_off(f"{actor}.{DETERMINISM}"):
            yield f"{actor}.{DETERMINISM}=true: training is not deterministic."
        if has_reference and is_off(f"{reference}.{DETERMINISM}"):
            yield f"{reference}.{DETERMINISM}=true: the reference model is not deterministic."

    if has_reward_model and is_off(reward):
        yield f"{reward}=true: the reward model is not deterministic."
    loop = f"{_ROLLOUT}.agent.default_agent_loop"
    if settings.get(loop) == "tool_agent":
        yield f"{loop}={_SINGLE_TURN}: rollouts that call tools cannot be reproduced."


def _training_engine(settings: dict[str, Any]) -> str:
    """The key under which the actor and the reference model keep their engine's settings."""
    for name in _OTHER_TRAINING_ENGINES:
        if f"{_ACTOR}.{name}" in settings or settings.get("model_engine") == name:
            return name
    return _FSDP
