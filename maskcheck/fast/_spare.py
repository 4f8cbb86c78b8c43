"""Memory for large masks on the CPU, taken over from earlier masks that nobody holds any more.

The system often takes freed memory back, and faulting it in again takes longer than making a mask.
"""

# torch has no annotations for its storages.
# mypy: disable-error-code="no-untyped-call, call-overload"

import collections
import contextlib
import functools
import sys

import torch

SMALLEST, LARGEST = 1 << 20, 1 << 26
"""In bytes. The allocator reuses smaller blocks itself, and larger ones are too much to keep."""

# Two, because a loop's last mask is still alive while the next is made.
_recent: collections.deque[torch.UntypedStorage] = collections.deque(maxlen=2)


def _holders(storage: torch.UntypedStorage) -> tuple[int, int]:
    """Tensors and their views hold a storage from C++, and `untyped_storage()` from Python."""
    return torch._C._storage_Use_Count(storage._cdata), sys.getrefcount(storage)


@functools.cache
def _only_one_variable() -> tuple[int, int]:
    """What `_holders` says of a storage that nobody else has, on this Python and this torch."""
    storage = torch.UntypedStorage(0, device="cpu")
    return _holders(storage)


def _take(size: int) -> torch.UntypedStorage:
    with contextlib.suppress(IndexError):  # Another thread may empty the queue.
        for _ in range(len(_recent)):
            storage = _recent.popleft()
            if storage.nbytes() != size or _holders(storage) != _only_one_variable():
                _recent.append(storage)
            # Sharing a mask with NumPy or with another process changes its storage for good.
            elif storage.resizable() and not storage.is_shared():
                return storage
    return torch.UntypedStorage(size, device="cpu")


def new_mask(logits: torch.Tensor) -> torch.Tensor:
    """An ordinary, contiguous bool tensor in the shape of `logits`, with any contents."""
    size = logits.numel()
    if not (SMALLEST <= size <= LARGEST and logits.is_cpu):
        return torch.empty_like(logits, dtype=torch.bool, memory_format=torch.contiguous_format)
    storage = _take(size)
    mask: torch.Tensor = logits.new_empty(0, dtype=torch.bool).set_(storage, 0, logits.shape)
    _recent.append(storage)
    return mask
