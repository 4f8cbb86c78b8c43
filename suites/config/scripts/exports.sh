#!/usr/bin/env bash
export TORCHINDUCTOR_DETERMINISTIC=1 NCCL_ALGO=Tree
CUBLAS_WORKSPACE_CONFIG=:16:8
NCCL_PROTO=LL
export NCCL_PROTO
export VLLM_BATCH_INVARIANT=1
unset VLLM_BATCH_INVARIANT

PYTHONHASHSEED=7 python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm
