"""A stand-in for GPUs, on which the tests run maskcheck's device logic with only a CPU.

In a process that has `environment(gpus)`, and in its children, torch reports that many cards.
Their tensors are ordinary ones that say they are on CUDA, and follow CUDA's rules on placement.
Its "nccl" is gloo, and Triton kernels run in the interpreter. By hand:

    STANDIN_GPUS=2 PYTHONPATH=$PWD/suites/standin/startup:$PWD python -m maskcheck ...

It shows nothing about real CUDA or NCCL: not their speed, rounding or races. Its cards are named
`NAME`, so every report that it produces says what it ran on.
"""

import os
from pathlib import Path

NAME = "stand-in for a GPU (no real CUDA or NCCL)"

_FOLDER = Path(__file__).parent


def environment(gpus):
    """The variables that give a new process this many stand-in cards."""
    path = [str(_FOLDER / "startup"), str(_FOLDER.parents[1]), os.environ.get("PYTHONPATH")]
    return {"STANDIN_GPUS": str(gpus), "PYTHONPATH": os.pathsep.join(filter(None, path))}


def install(gpus):
    """Turns this process's torch into the stand-in, for good."""
    from suites.standin import cards, generators, nccl, streams, tensors

    os.environ["TRITON_INTERPRET"] = "1"
    # Inductor would build for real cards, and vLLM would ask the driver about them.
    os.environ.update(TORCHDYNAMO_DISABLE="1", VLLM_TARGET_DEVICE="cpu")
    cards.install(gpus)
    generators.install(gpus)
    tensors.install()
    streams.install()
    nccl.install()
