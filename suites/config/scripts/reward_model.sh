#!/usr/bin/env bash
reward=(
    reward.reward_model.enable=True
    reward.reward_model.rollout.name=vllm
    reward.reward_model.rollout.full_determinism=True
    reward.reward_model.rollout.enforce_eager=False
)

python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm "${reward[@]}"
