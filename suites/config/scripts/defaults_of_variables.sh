#!/usr/bin/env bash
set -xeuo pipefail
ENGINE=${1:-vllm}
EAGER=${EAGER:-False}
DETERMINISTIC="${DETERMINISTIC-True}"
LOGGER=${LOGGER:-'["console"]'}

python3 -m verl.trainer.main_ppo \
    actor_rollout_ref.rollout.name=$ENGINE \
    actor_rollout_ref.rollout.enforce_eager=${EAGER} \
    actor_rollout_ref.rollout.full_determinism="${DETERMINISTIC}" \
    "trainer.logger=${LOGGER}"
