#!/usr/bin/env bash
compilation='{"mode": 0, "cudagraph_mode": "FULL_DECODE_ONLY"}'

python3 -m verl.trainer.main_ppo \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True \
    +actor_rollout_ref.rollout.engine_kwargs.vllm.compilation_config="'${compilation}'" \
    trainer.experiment_name=\"a\ b\"
