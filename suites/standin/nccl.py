"""The stand-in's NCCL: gloo under another name, which refuses two ranks on one card."""

import os

import torch
import torch.distributed as dist


def install():
    init_process_group, new_group = dist.init_process_group, dist.new_group
    nccl_groups = []

    def init(backend=None, **named):
        init_process_group("gloo", **named)
        if backend == "nccl":
            _refuse_shared_cards()
            nccl_groups.append(dist.group.WORLD)

    def new(*arguments, backend=None, **named):
        backend = backend or get_backend()
        group = new_group(*arguments, backend="gloo", **named)
        if backend == "nccl":
            nccl_groups.append(group)
        return group

    def get_backend(group=None):
        group = dist.group.WORLD if group is None else group
        return "nccl" if any(group is known for known in nccl_groups) else "gloo"

    dist.init_process_group, dist.new_group, dist.get_backend = init, new, get_backend
    dist.is_nccl_available = lambda: True


def _refuse_shared_cards():
    taken = [None] * dist.get_world_size()
    dist.all_gather_object(taken, torch.cuda.current_device())
    if len(set(taken)) < len(taken) and os.environ.get("NCCL_MULTI_RANK_GPU_ENABLE") != "1":
        raise RuntimeError("NCCL error: Duplicate GPU detected")
