#!/usr/bin/env bash
DEVICE_KIND=${DEVICE_KIND:-$(nvidia-smi >/dev/null 2>&1 && echo gpu || echo npu)}
EXTRA=()
case "${DEVICE_KIND}" in
    gpu) EXTRA+=(actor_rollout_ref.rollout.tensor_model_parallel_size=2) ;;
    npu | xpu) EXTRA+=(actor_rollout_ref.rollout.tensor_model_parallel_size=4) ;;
    *) echo "unknown device" >&2; exit 1 ;;
esac

python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=vllm \
    actor_rollout_ref.rollout.full_determinism=True "${EXTRA[@]}"
