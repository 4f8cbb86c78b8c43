#!/usr/bin/env bash
set -- --deterministic --samples 4 distillation.enabled=True
deterministic=False
rest=()
while [[ $# -gt 0 ]]; do
    case $1 in
        --deterministic) deterministic=True; shift ;;
        --samples) samples="$2"; shift 2 ;;
        *) rest+=("$1"); shift ;;
    esac
done

env NCCL_ALGO=Tree python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.n=$samples ++actor_rollout_ref.rollout.full_determinism=$deterministic "${rest[@]}"
