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
# Callers get only aliases of these tensors, so nothing can change their shapes.
_recent: collections.deque[torch.Tensor] = collections.deque(maxlen=2)


def _holders(storage: torch.UntypedStorage) -> tuple[int, int]:
    """Tensors and their views hold a storage from C++, and `untyped_storage()` from Python."""
    return torch._C._storage_Use_Count(storage._cdata), sys.getrefcount(storage)


@functools.cache
def _only_one_tensor() -> tuple[int, int]:
    """What `_holders` says of a storage that nobody else has, on this Python and this torch."""
    tensor = torch.empty(0, device="cpu")
    storage = tensor.untyped_storage()
    return _holders(storage)


def _take(shape: torch.Size, size: int) -> torch.Tensor:
    with contextlib.suppress(IndexError):  # Another thread may empty the queue.
        for _ in range(len(_recent)):
            spare = _recent.popleft()
            storage = spare.untyped_storage()
            # A tensor that was made in inference mode cannot be changed outside it.
            fits = (
                spare.shape == shape and spare.is_inference() == torch.is_inference_mode_enabled()
            )
            if not fits or _holders(storage) != _only_one_tensor():
                _recent.append(spare)
            # Resizing a mask, or sharing it with NumPy or a process, changes its storage for good.
            elif storage.nbytes() == size and storage.resizable() and not storage.is_shared():
                return spare
    return torch.empty(shape, dtype=torch.bool, device="cpu")


def new_mask(logits: torch.Tensor) -> torch.Tensor:
    """An ordinary, contiguous bool tensor in the shape of `logits`, with any contents."""
    size = logits.numel()
    if not (SMALLEST <= size <= LARGEST and logits.is_cpu and type(logits) is torch.Tensor):
        return torch.empty_like(logits, dtype=torch.bool, memory_format=torch.contiguous_format)
    spare = _take(logits.shape, size)
    mask = spare.data  # The cheapest alias, since it passes by torch's dispatcher.
    _recent.append(spare)
    return mask
