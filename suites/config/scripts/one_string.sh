#!/usr/bin/env bash
common="actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True"
common+=" actor_rollout_ref.rollout.enforce_eager=True"
command="python3 -m verl.trainer.main_ppo $common"

$command trainer.experiment_name='one-word' actor_rollout_ref.rollout.enforce_eager=False
