"""Calls that NCCL accepts, each with the result that it gives. `main` runs them on three ranks."""

import math
import os
import sys

import torch
import torch.distributed as dist

from maskcheck.ranks.collectives import in_step

RANKS = (0, 1, 2)


def gather_into_a_stack(rank):
    stack = torch.empty(3, 2, 1)
    dist.all_gather_into_tensor(stack, torch.tensor([[rank], [10.0 + rank]]))
    assert stack.flatten().tolist() == [0, 10, 1, 11, 2, 12]


def gather_scalars(rank):
    scalars = torch.empty(3)
    dist.all_gather_into_tensor(scalars, torch.tensor(rank + 0.5))
    assert scalars.tolist() == [0.5, 1.5, 2.5]


def gather_uneven_pieces(rank):
    pieces = [torch.empty(size, dtype=torch.long) for size in RANKS]
    dist.all_gather(pieces, torch.full((rank,), rank))
    assert [piece.tolist() for piece in pieces] == [[], [1], [2, 2]]


def gather_into_columns(rank):
    whole = torch.empty(2, 3, dtype=torch.float8_e4m3fn)
    dist.all_gather(list(whole.split(1, dim=1)), torch.full((2, 1), rank).to(whole.dtype))
    assert whole.float().tolist() == [[0, 1, 2]] * 2


def scatter_a_stack(rank):
    mine = torch.empty(2, 1)
    dist.reduce_scatter_tensor(mine, torch.arange(6.0).view(3, 2, 1))
    assert mine.flatten().tolist() == [6 * rank, 6 * rank + 3]


def scatter_uneven_sums(rank):
    mine = torch.empty(rank + 1)
    dist.reduce_scatter(mine, [torch.full((size + 1,), rank + 1.0) for size in RANKS])
    assert mine.tolist() == [6] * (rank + 1)


def exchange_uneven_lists(rank):
    received = [torch.empty(size) for size in RANKS]
    dist.all_to_all(received, [torch.full((rank,), float(to)) for to in RANKS])
    assert [piece.tolist() for piece in received] == [[], [rank], [rank, rank]]


def exchange_uneven_rows(rank):
    received = torch.empty(3, 2)
    dist.all_to_all_single(received, torch.full((3 * rank, 2), rank + 0.0), [0, 1, 2], [rank] * 3)
    assert received.tolist() == [[1, 1], [2, 2], [2, 2]]


def reduce_in_each_way(rank):
    operations = dist.ReduceOp
    for operation, expected in [
        (operations.AVG, 3),
        (operations.PRODUCT, 24),
        (operations.MIN, 2),
        (dist._make_nccl_premul_sum(0.5), 4.5),
    ]:
        value = torch.tensor([rank + 2.0])
        dist.all_reduce(value, operation)
        assert value.item() == expected


def pass_over_nan(rank):
    highest = torch.tensor([[math.nan, 1, 2], [0, 1, math.nan]])[:, rank].clone()
    dist.all_reduce(highest, dist.ReduceOp.MAX)
    assert highest.tolist() == [2, 1]


def sum_booleans(rank):
    flags = torch.tensor([True, False, rank == 1])
    dist.all_reduce(flags)
    assert flags.view(torch.uint8).tolist() == [1, 0, 1]


def use_a_root(rank):
    value = torch.tensor([rank + 1.0])
    dist.reduce(value, dst=1)
    assert value.item() == [1, 6, 3][rank]
    gathered = [torch.empty(1) for _ in RANKS] if rank == 2 else None
    dist.gather(value, gathered, dst=2)
    dist.scatter(value, gathered and gathered[::-1], src=2)
    assert value.item() == [3, 6, 1][rank]
    dist.broadcast(value, src=1)
    assert value.item() == 6


def gather_into_a_stack_on_the_root(rank):
    stack = torch.empty(3, 2) if rank == 1 else None
    dist.gather_single(torch.tensor([rank, 10.0 + rank]), stack, dst=1)
    assert rank != 1 or stack.tolist() == [[0, 10], [1, 11], [2, 12]]


def gather_objects(rank):
    words = [None] * 3
    dist.all_gather_object(words, "a" * rank)
    assert words == ["", "a", "aa"]


def read_before_and_after_waiting(rank):
    total = torch.ones(1)
    handle = dist.all_reduce(total, async_op=True)
    assert total.item() == 1  # So a target that forgets to wait is wrong every time.
    handle.wait()
    assert total.item() == 3


CALLS = [
    gather_into_a_stack,
    gather_scalars,
    gather_uneven_pieces,
    gather_into_columns,
    scatter_a_stack,
    scatter_uneven_sums,
    exchange_uneven_lists,
    exchange_uneven_rows,
    reduce_in_each_way,
    pass_over_nan,
    sum_booleans,
    use_a_root,
    gather_objects,
    read_before_and_after_waiting,
]
if hasattr(dist, "gather_single"):  # From torch 2.14.
    CALLS.append(gather_into_a_stack_on_the_root)


def gather_into_too_little(rank):
    dist.all_gather_into_tensor(torch.empty(3), torch.ones(2))


def gather_into_another_dtype(rank):
    dist.all_gather_into_tensor(torch.empty(3, dtype=torch.int32), torch.ones(1))


def gather_int16(rank):
    dist.all_gather_into_tensor(torch.empty(3).short(), torch.ones(1).short())


REFUSED = [gather_into_too_little, gather_into_another_dtype, gather_int16]


def main(store):
    """Prints `<name outcome>` for each call on each rank. Some releases of gloo print too."""
    rank = 0
    for child in RANKS[1:]:
        if rank == 0 and os.fork() == 0:
            rank = child
    dist.init_process_group("gloo", store=dist.FileStore(store, 3), rank=rank, world_size=3)
    for call in CALLS + REFUSED:
        with in_step(RANKS, torch.device("cpu")) as log:
            try:
                call(rank)
                outcome = "unsafe" if log.unsafe else "ok"
            except Exception as error:
                outcome = type(error).__name__
        os.write(1, f"<{call.__name__} {outcome}>\n".encode())
    dist.barrier()
    os._exit(0)


if __name__ == "__main__":
    main(sys.argv[1])
