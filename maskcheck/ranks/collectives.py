"""Records a target's collectives, and holds its ranks in step.

gloo forgives much that NCCL does not, and ranks that disagree hang or corrupt memory on either.
So before each collective the ranks compare notes over a group of their own. If they differ, all
of them leave the call together: the fault costs no time-out, and the group stays usable.
"""

import contextlib
import datetime
import functools
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed as dist

from maskcheck.ranks import gloo

# ProcessGroup's methods, across torch versions, each with the argument whose shapes must agree.
# Ranks may rightly give all-to-all different shapes.
_COMPARED: dict[str, int | None] = {
    **dict.fromkeys(("allreduce", "allreduce_coalesced", "broadcast", "reduce", "scatter"), 0),
    **dict.fromkeys(
        ("allgather", "allgather_coalesced", "_allgather_base", "all_gather_single"), 0
    ),
    **dict.fromkeys(("gather", "reduce_scatter", "_reduce_scatter_base"), 1),
    **dict.fromkeys(("gather_single", "reduce_scatter_single"), 1),
    **dict.fromkeys(("alltoall", "alltoall_base", "all_to_all_single", "barrier"), None),
}
_NOT_IN_NCCL = ("BAND", "BOR", "BXOR")
_DTYPES_NOT_IN_NCCL = (torch.int16, torch.uint16, torch.uint32, torch.uint64)


class _Abandoned(BaseException):
    """Unwinds the target. It is no Exception, which the target might catch."""


@dataclass
class Log:
    """What one rank did during one call."""

    collectives: list[str] = field(default_factory=list)
    unsafe: list[str] = field(default_factory=list)
    """What NCCL would refuse."""
    outsiders: str = ""
    """A collective on a group that has ranks outside tp_group."""
    abandoned: bool = False


@functools.cache
def groups_of(ranks: tuple[int, ...]) -> tuple[Any, Any]:
    """The target's group, and the one for notes. Every rank of the world must ask."""
    day = datetime.timedelta(days=1)
    whole = len(ranks) == dist.get_world_size()
    group = dist.group.WORLD if whole else dist.new_group(list(ranks), timeout=day)
    return group, dist.new_group(list(ranks), timeout=day, backend="gloo")


def _tensors(value: Any) -> list[torch.Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, torch.Tensor) else []


def _note(name: str, arguments: tuple[Any, ...]) -> str:
    """What every rank must agree on, such as `allreduce(float32[2, 1], MAX)`."""
    compared, parts = _COMPARED[name], []
    for tensor in _tensors(arguments)[:1] if compared is None else _tensors(arguments[compared]):
        shape = "" if compared is None else list(tensor.shape)
        parts.append(f"{str(tensor.dtype).removeprefix('torch.')}{shape}")
    options = arguments[-1] if arguments else None
    if hasattr(options, "reduceOp"):
        parts.append(options.reduceOp.op.name)  # type: ignore[union-attr]
    if hasattr(options, "rootRank"):
        parts.append(f"root {options.rootRank}")  # type: ignore[union-attr]
    return f"{name.lstrip('_')}({', '.join(parts)})"


def _misplaced(arguments: tuple[Any, ...], device: torch.device) -> list[torch.device]:
    allowed = [device]
    if dist.get_backend() == "gloo":
        # On gloo, torch's own object collectives use host tensors, even beside a GPU.
        allowed.append(torch.device("cpu"))
    return [tensor.device for tensor in _tensors(arguments) if tensor.device not in allowed]


def _unsafe(note: str, arguments: tuple[Any, ...], device: torch.device) -> Iterator[str]:
    for other in _misplaced(arguments, device):
        yield f"{note} a tensor on {other}, while the logits are on {device}"
    for tensor in _tensors(arguments):
        if tensor.dtype in _DTYPES_NOT_IN_NCCL:
            yield f"{note} a tensor of {str(tensor.dtype).removeprefix('torch.')}"
    # NCCL stages the per-rank lists of all_gather and its kin through a buffer of its own.
    direct = [a for a in arguments if not (isinstance(a, list) and a and isinstance(a[0], list))]
    for tensor in _tensors(direct):
        if not tensor.is_contiguous():
            yield f"{note} a tensor that is not contiguous (strides {list(tensor.stride())})"
    if any(op in note for op in _NOT_IN_NCCL):
        yield f"{note} a bitwise reduction"


@contextlib.contextmanager
def in_step(ranks: tuple[int, ...], device: torch.device) -> Iterator[Log]:
    """Watch the collectives made inside. If the ranks part ways, the block ends early."""
    log, originals = Log(), {n: vars(dist.ProcessGroup).get(n) for n in _COMPARED}
    parted = False
    undelivered: list[gloo.Delivery] = []

    def agree(note: str) -> bool:
        if len(ranks) == 1:
            return True
        code = int.from_bytes(hashlib.sha256(note.encode()).digest()[:7], "big")
        return set(gloo.each_ranks(code, groups_of(ranks)[1])) == {code}

    def watched(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        def method(group: dist.ProcessGroup, *arguments: Any, **named: Any) -> Any:
            nonlocal parted
            given = (*arguments, *named.values())
            note, theirs = _note(name, given), set(dist.get_process_group_ranks(group))
            if not theirs <= set(ranks):
                log.outsiders = f"{note} on ranks {sorted(theirs)}"
                raise _Abandoned
            # Beside NCCL, a gloo group is the target's own, and is meant for host tensors.
            backend = dist.get_backend(group)
            if backend == dist.get_backend():
                log.unsafe += _unsafe(note, given, device)
                if _misplaced(given, device):
                    raise _Abandoned  # The back end would fail on this rank alone.
            if len(theirs) == len(ranks):
                log.collectives.append(note)
                if parted := not agree(note):
                    raise _Abandoned
            # A GPU runs collectives in order, so this one can rely on those before it.
            while undelivered:
                undelivered.pop().wait()
            stands_for_nccl = backend == dist.get_backend() == "gloo"
            if stands_for_nccl and (delivery := gloo.run_as_nccl(name, group, given)):
                undelivered.append(delivery)
                return delivery
            return original(group, *arguments, **named)

        return method

    present = {name: original for name, original in originals.items() if original is not None}
    for name in present:
        setattr(dist.ProcessGroup, name, watched(name, getattr(dist.ProcessGroup, name)))
    try:
        yield log
    except _Abandoned:
        log.abandoned = True
    finally:
        for name, original in present.items():
            setattr(dist.ProcessGroup, name, original)
    if not parted:
        agree("the end of the call")
