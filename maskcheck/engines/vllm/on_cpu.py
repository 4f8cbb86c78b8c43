"""What vLLM's GPU code needs in order to run on a CPU."""

# With no GPU driver, vLLM keeps Triton only if the devices seem to be hidden.
CPU_ENV = {"VLLM_TARGET_DEVICE": "cpu", "CUDA_VISIBLE_DEVICES": ""}

COPYING_BUFFERS = "vLLM's own copying buffers stand in for unified memory"


def use_copying_buffers() -> None:
    """Unified memory must be pinned, which takes a GPU. vLLM has a fallback that copies."""
    from vllm.platforms import current_platform
    from vllm.v1.worker.gpu import buffer_utils

    if current_platform.is_cpu():
        buffer_utils.is_uva_available = lambda: False


def knows_no_platform() -> bool:
    """Without a GPU, 0.24 built for CUDA takes itself to be on no platform at all."""
    from vllm.platforms import current_platform

    return bool(current_platform.is_unspecified())
