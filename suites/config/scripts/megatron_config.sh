#!/usr/bin/env bash
MODEL=Qwen/Qwen3-8B

python3 -m verl.trainer.main_ppo --config-path=config \
    --config-name='ppo_megatron_trainer.yaml'\
    actor_rollout_ref.model.path=$MODEL \
    trainer.experiment_name="${MODEL##*/}-${MODEL%%/*}-${MODEL//-/_}-${MODEL,,}" \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True
