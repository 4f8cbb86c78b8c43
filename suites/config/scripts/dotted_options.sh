#!/usr/bin/env bash
options=+actor_rollout_ref.rollout.engine_kwargs.vllm.compilation_config.inductor_compile_config

python3 -m verl.trainer.main_ppo \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=true \
    $options.combo_kernels=true \
    ${options}.benchmark_combo_kernel=false
