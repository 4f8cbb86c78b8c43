#!/usr/bin/env bash
eager=False
train() {
    local eager=$1
    shift
    python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm \
        actor_rollout_ref.rollout.enforce_eager="$eager" "$@"
}
name_of() { echo "run_$1"; }

train True actor_rollout_ref.rollout.full_determinism=True trainer.experiment_name="$(name_of $eager)"
