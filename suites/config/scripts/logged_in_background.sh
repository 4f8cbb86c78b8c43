#!/usr/bin/env bash
stamp=$(date +%Y%m%d_%H%M%S)
mkdir -p logs

nohup python3 -u -m verl.trainer.main_ppo \
    trainer.experiment_name=run_${stamp} \
    actor_rollout_ref.rollout.name=vllm 2>&1 \
    actor_rollout_ref.rollout.full_determinism=True \
    `# a remark between the lines` \
    actor_rollout_ref.rollout.n=8 | tee "logs/${stamp}.log" &
wait
