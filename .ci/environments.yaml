# The engines that the nightly job checks, each in an environment of its own.
#
#   install   The engine. With no version, it is the latest release.
#   also      Other packages whose targets are checked there, at the releases that the engine pins.
#   without   Requirements of the engine that no adapter reaches, and that take hours to compile.
#
# Every target of those packages must run, unless its adapter is written for another release, or
# needs a package that the environment is `without`.
environments:
  vllm:
    install: vllm
    also: [flashinfer-python, llguidance]
  sglang:
    install: sglang
  # The two releases that verl 0.9.1 pins.
  vllm-for-verl:
    install: vllm==0.24.0
  sglang-for-verl:
    install: sglang==0.5.12
  verl:
    install: verl
    without: [flash-attn]
  trl:
    install: trl
  openrlhf:
    install: openrlhf
    without: [deepspeed, flash-attn]
  liger:
    install: liger-kernel
  megatron:
    install: megatron-core

# The packages of the main environment whose targets must run too. constraints.txt pins them.
main: [maskcheck, llguidance, outlines-core, torch, transformers, xgrammar]

# Where the main environment's torch is a CPU build, the engines share it and its Triton. These
# packages are then left out: each needs CUDA or the very torch that it was built against, or is
# compiled code for one family of models.
cuda-only:
  - bitsandbytes
  - cuda-python
  - cuda-tile
  - cuda-toolkit
  - fastsafetensors
  - flash-attn-4
  - flashinfer-cubin
  - flashinfer-python
  - humming-kernels
  - instanttensor
  - nccl-extensions
  - nccl4py
  - nvidia-cudnn-frontend
  - nvidia-cutlass-dsl
  - nvidia-mathdx
  - nvshmem4py-cu13
  - pynvvideocodec
  - quack-kernels
  - sgl-deep-ep
  - sgl-deep-gemm
  - sgl-deepseek-recipe
  - sgl-fa3
  - sgl-flash-mla
  - sglang-kernel
  - tilelang
  - timm
  - tml-renderers
  - tokenspeed-mla
  - torch
  - torch-memory-saver
  - torchao
  - torchaudio
  - torchcodec
  - torchvision
  - triton
