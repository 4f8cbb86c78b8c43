#!/usr/bin/env bash
prompt=$((1024 * 2))
response=$(( (prompt + 512) * 3 / 2 ))
eager=False
if (( response > 3000 )); then eager=True; fi

python3 -m verl.trainer.main_ppo \
    data.max_prompt_length=${prompt} \
    data.max_response_length=${response} \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True \
    actor_rollout_ref.rollout.enforce_eager=$eager
