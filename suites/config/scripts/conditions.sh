#!/usr/bin/env bash
mode=${MODE:-async}
size=${SIZE:-8}
if [ "$mode" = sync ]; then
    eager=True
elif [[ ! -z $mode && $size -gt 16 || $mode == a* ]]; then
    eager=False
    export TORCHINDUCTOR_DETERMINISTIC=1
else
    exit 1
fi
[ "$size" -ge 8 -a -n "$mode" ] && tp=4 || tp=1

python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.enforce_eager=$eager actor_rollout_ref.rollout.tensor_model_parallel_size=$tp
