#!/usr/bin/env bash
ray job submit --no-wait \
    --runtime-env-json='{"env_vars": {"NCCL_ALGO": "Ring"}}' \
    --working-dir "${PWD}" \
    -- python3 -m verl.trainer.main_ppo \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True \
    actor_rollout_ref.rollout.enforce_eager=True
