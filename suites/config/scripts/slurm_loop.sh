#!/usr/bin/env bash
#SBATCH --nodes=2
switches=()
for switch in full_determinism enforce_eager; do
    switches+=("actor_rollout_ref.rollout.$switch=True")
done

srun --overlap --nodes=1 \
    python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm ${switches[*]} \
    trainer.logger=[console,wandb] '~actor_rollout_ref.rollout.n'
