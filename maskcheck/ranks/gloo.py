"""Runs NCCL's collectives on a gloo group.

gloo refuses much that NCCL accepts: a stacked output, pieces of unequal size, some dtypes and
reductions. It also sums booleans past 1, and overwrites the input of `reduce` on every rank. None
of that is the target's fault. So each collective here is one exchange of bytes through the host,
which every gloo can do, and then some local arithmetic.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

Pieces = Sequence[Tensor | None]
"""One tensor for each rank of the group, or None where nothing is sent or received."""
Writes = list[tuple[Tensor, Tensor]]
"""Pairs of an output tensor and the values that it is to hold."""

# Taken before `collectives.in_step` replaces the method with one that comes back here.
_exchange_bytes: Any = dist.ProcessGroup.alltoall_base

_COMBINE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "SUM": torch.add,
    "AVG": torch.add,
    "PREMUL_SUM": torch.add,
    "PRODUCT": torch.mul,
    # NCCL's minimum and maximum pass over a NaN.
    "MIN": torch.fmin,
    "MAX": torch.fmax,
    "BAND": torch.bitwise_and,
    "BOR": torch.bitwise_or,
    "BXOR": torch.bitwise_xor,
}


class Delivery:
    """A collective's handle. As on NCCL, the outputs cannot be relied on before `wait`."""

    def __init__(self, writes: Writes) -> None:
        self._writes = writes
        self._outputs = [output for output, _ in writes]

    def wait(self, timeout: object = None) -> bool:
        for output, values in self._writes:
            # Through `data`, since autograd does not see a collective's writes either.
            output.data.copy_(values.reshape(output.shape))
        self._writes = []
        return True

    def is_completed(self) -> bool:
        return self.wait()

    def get_future(self) -> "torch.futures.Future[list[Tensor]]":
        self.wait()
        future: torch.futures.Future[list[Tensor]] = torch.futures.Future()
        future.set_result(self._outputs)
        return future


def _exchange(group: Any, sent: Pieces, expected: Pieces) -> list[Tensor]:
    """Sends `sent[r]` to rank r. Returns what each rank sent here, shaped as `expected[r]`."""
    if len(sent) != group.size() or len(expected) != group.size():
        raise ValueError(f"a collective on {group.size()} ranks needs one tensor for each")
    mine, back = sent[group.rank()], expected[group.rank()]
    if mine is not None and back is not None:
        if mine.dtype != back.dtype:
            raise ValueError(f"a collective's input is {mine.dtype}, and its output {back.dtype}")
        if mine.numel() != back.numel():
            raise ValueError(
                f"a collective sends {mine.numel()} elements to an output of {back.numel()}"
            )

    outgoing = [_as_bytes(piece) for piece in sent]
    sizes = [0 if piece is None else piece.nbytes for piece in expected]
    incoming = torch.empty(sum(sizes), dtype=torch.uint8, device="cpu")
    sent_sizes, options = [len(piece) for piece in outgoing], dist.AllToAllOptions()
    _exchange_bytes(group, incoming, torch.cat(outgoing), sizes, sent_sizes, options).wait()
    return [
        _from_bytes(raw, like)
        for raw, like in zip(incoming.split(sizes), expected, strict=True)  # type: ignore[no-untyped-call]
        if like is not None
    ]


def each_ranks(number: int, group: Any) -> list[int]:
    """The number that each rank gave. One exchange is far quicker than gloo's ring of steps."""
    sent = torch.full([group.size()], number, dtype=torch.int64, device="cpu")
    received = torch.empty_like(sent)
    _exchange_bytes(group, received, sent, [], [], dist.AllToAllOptions()).wait()
    return received.tolist()


def _as_bytes(piece: Tensor | None) -> Tensor:
    if piece is None or not piece.numel():
        return torch.empty(0, dtype=torch.uint8, device="cpu")
    packed = torch.empty(piece.numel(), dtype=piece.dtype, device="cpu")
    packed.view(piece.shape).copy_(piece.detach())
    return packed.view(torch.uint8)


def _from_bytes(raw: Tensor, like: Tensor) -> Tensor:
    values = torch.empty(like.numel(), dtype=like.dtype, device="cpu")
    if like.numel():
        values.view(torch.uint8).copy_(raw)
    return values


def _reduced(group: Any, sent: Pieces, output: Tensor | None, options: Any) -> Writes:
    """Combines the ranks' pieces in rank order, so that every rank gets the same bits."""
    operation = options.reduceOp.op.name
    if operation == "PREMUL_SUM":
        _, factor = options.reduceOp.__getstate__()
        sent = [None if piece is None else piece * factor for piece in sent]
    pieces = _exchange(group, sent, [output] * group.size())
    if output is None:
        return []
    if output.is_floating_point() and output.itemsize == 1:
        pieces = [piece.float() for piece in pieces]  # torch has no float8 arithmetic.
    total = functools.reduce(_COMBINE[operation], pieces)
    return [(output, total / group.size() if operation == "AVG" else total)]


def _moved(group: Any, sent: Pieces, outputs: Pieces) -> Writes:
    present = [output for output in outputs if output is not None]
    return list(zip(present, _exchange(group, sent, outputs), strict=True))


def _only_root(group: Any, tensor: Tensor, options: Any) -> Pieces:
    return [tensor if rank == options.rootRank else None for rank in range(group.size())]


def _split(group: Any, whole: Tensor, rows: Sequence[int] = ()) -> Sequence[Tensor]:
    """Each rank's part of a tensor: so many rows each, or else equal parts of its elements."""
    if rows:
        sizes = [count * math.prod(whole.shape[1:]) for count in rows]
    else:
        sizes = [whole.numel() // group.size()] * group.size()
    if sum(sizes) != whole.numel():
        raise ValueError(f"shape {list(whole.shape)} does not split among {group.size()} ranks")
    parts: Sequence[Tensor] = whole.detach().reshape(-1).split(sizes)  # type: ignore[no-untyped-call]
    return parts


def _all_reduce(group: Any, tensors: list[Tensor], options: Any) -> Writes:
    writes = []
    for tensor in tensors:
        writes += _reduced(group, [tensor] * group.size(), tensor, options)
    return writes


def _reduce(group: Any, tensors: list[Tensor], options: Any) -> Writes:
    output = tensors[0] if group.rank() == options.rootRank else None
    return _reduced(group, _only_root(group, tensors[0], options), output, options)


def _broadcast(group: Any, tensors: list[Tensor], options: Any) -> Writes:
    sent = tensors[0] if group.rank() == options.rootRank else None
    return _moved(group, [sent] * group.size(), _only_root(group, tensors[0], options))


def _all_gather(group: Any, outputs: list[Pieces], inputs: list[Tensor], options: Any) -> Writes:
    return _moved(group, inputs * group.size(), outputs[0])


def _all_gather_single(group: Any, output: Tensor, sent: Tensor, options: Any) -> Writes:
    return _moved(group, [sent] * group.size(), _split(group, output))


def _gather(group: Any, outputs: list[Pieces], inputs: list[Tensor], options: Any) -> Writes:
    received = outputs[0] if outputs else [None] * group.size()
    return _moved(group, _only_root(group, inputs[0], options), received)


def _gather_single(group: Any, output: Tensor, sent: Tensor, options: Any) -> Writes:
    is_root = group.rank() == options.rootRank
    received: Pieces = _split(group, output) if is_root else [None] * group.size()
    return _moved(group, _only_root(group, sent, options), received)


def _scatter(group: Any, outputs: list[Tensor], inputs: list[Pieces], options: Any) -> Writes:
    sent = inputs[0] if inputs else [None] * group.size()
    return _moved(group, sent, _only_root(group, outputs[0], options))


def _reduce_scatter(
    group: Any, outputs: list[Tensor], inputs: list[Pieces], options: Any
) -> Writes:
    return _reduced(group, inputs[0], outputs[0], options)


def _reduce_scatter_single(group: Any, output: Tensor, sent: Tensor, options: Any) -> Writes:
    return _reduced(group, _split(group, sent), output, options)


def _all_to_all(group: Any, outputs: Pieces, inputs: Pieces, options: Any) -> Writes:
    return _moved(group, inputs, outputs)


def _all_to_all_single(
    group: Any, output: Tensor, sent: Tensor, rows_in: list[int], rows_out: list[int], options: Any
) -> Writes:
    return _moved(group, _split(group, sent, rows_out), _split(group, output, rows_in))


# By the names of ProcessGroup's methods, across torch versions.
_EQUIVALENTS: dict[str, Callable[..., Writes]] = {
    "allreduce": _all_reduce,
    "allreduce_coalesced": _all_reduce,
    "reduce": _reduce,
    "broadcast": _broadcast,
    "allgather": _all_gather,
    "_allgather_base": _all_gather_single,
    "all_gather_single": _all_gather_single,
    "gather": _gather,
    "gather_single": _gather_single,
    "scatter": _scatter,
    "reduce_scatter": _reduce_scatter,
    "_reduce_scatter_base": _reduce_scatter_single,
    "reduce_scatter_single": _reduce_scatter_single,
    "alltoall": _all_to_all,
    "alltoall_base": _all_to_all_single,
    "all_to_all_single": _all_to_all_single,
}


def run_as_nccl(method: str, group: Any, arguments: Sequence[Any]) -> Delivery | None:
    """Runs a call of a ProcessGroup method. Returns None for one that gloo is to run itself."""
    # torch.distributed's functions always end the arguments with an options object.
    if method not in _EQUIVALENTS or not hasattr(arguments[-1], "asyncOp"):
        return None
    return Delivery(_EQUIVALENTS[method](group, *arguments))
