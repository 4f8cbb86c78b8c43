#!/usr/bin/env bash
#SBATCH --nodes=2
switches=(actor_rollout_ref.rollout.full_determinism=True actor_rollout_ref.rollout.enforce_eager=True)

srun --overlap --nodes=1 \
    python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm ${switches[*]} \
    trainer.logger=[console,wandb] '~actor_rollout_ref.rollout.n'
