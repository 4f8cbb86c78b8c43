#!/usr/bin/env bash
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
set -a
source "$here/settings.env"
set +a

exec python3 -m verl.trainer.main_ppo actor_rollout_ref.rollout.name=$ENGINE \
    actor_rollout_ref.rollout.enforce_eager=$EAGER model_engine=megatron
