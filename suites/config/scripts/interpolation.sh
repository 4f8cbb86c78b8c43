#!/usr/bin/env bash
export MY_NAME=from_the_environment

python3 -m verl.trainer.main_ppo \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.actor.fsdp_config.full_determinism=True \
    actor_rollout_ref.rollout.full_determinism='${actor_rollout_ref.actor.fsdp_config.full_determinism}' \
    actor_rollout_ref.rollout.enforce_eager=\${reward.reward_model.enable} \
    'trainer.experiment_name=${oc.env:MY_NAME}'
