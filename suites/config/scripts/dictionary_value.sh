#!/usr/bin/env bash
benchmark=True

python3 -m verl.trainer.main_ppo \
    actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True \
    "+actor_rollout_ref.rollout.engine_kwargs.vllm.compilation_config={inductor_compile_config: {combo_kernels: True, benchmark_combo_kernel: $benchmark}}"
