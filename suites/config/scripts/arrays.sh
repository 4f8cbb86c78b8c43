#!/usr/bin/env bash
DATA=(
    data.train_files="['$HOME/a.parquet', '$HOME/b.parquet']"  # two sets
    # data.max_prompt_length=1
    data.max_prompt_length=2048
)
ROLLOUT=(actor_rollout_ref.rollout.name=vllm)
ROLLOUT+=(actor_rollout_ref.rollout.full_determinism=True "actor_rollout_ref.rollout.n=${#DATA[@]}")
EXTRA=()

python3 -m verl.trainer.main_ppo "${DATA[@]}" "${ROLLOUT[@]}" ${EXTRA[@]+"${EXTRA[@]}"} "$@"
