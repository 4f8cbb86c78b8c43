#!/usr/bin/env bash
# A launch that stands for yours in the manual's commands. `maskcheck config` reads it, and never runs it.
export TORCHINDUCTOR_DETERMINISTIC=1
vllm serve Qwen/Qwen3-8B --max-model-len 8192
