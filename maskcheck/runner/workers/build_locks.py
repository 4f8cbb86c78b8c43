"""Removes the lock file of a build whose worker was ended.

torch builds an extension under a file named `lock`, and deletes it afterwards. A killed build
leaves it, and every later build of that extension, the user's own too, waits on it for ever.
"""

import contextlib
import os
import uuid
from pathlib import Path
from typing import Any


def note_in(folder: Path) -> None:
    """Runs in a worker. While it holds a build's lock, the folder has a link to that file."""
    try:
        from torch.utils.file_baton import FileBaton
    except ImportError:  # Then torch locks in some other way.
        return
    try_acquire, release = FileBaton.try_acquire, FileBaton.release

    def acquire_and_note(baton: Any) -> bool | None:
        acquired = try_acquire(baton)
        if acquired:
            baton.maskcheck_note = folder / f"{uuid.uuid4()}.held"
            baton.maskcheck_note.symlink_to(os.path.abspath(baton.lock_file_path))
        return acquired

    def forget_and_release(baton: Any) -> None:
        # In this order, a note never points to a lock that another process has since taken.
        baton.maskcheck_note.unlink()
        release(baton)

    FileBaton.try_acquire = acquire_and_note  # type: ignore[method-assign, assignment]
    FileBaton.release = forget_and_release  # type: ignore[method-assign, assignment]


def remove_noted(folder: Path) -> None:
    """Runs in the caller, once the workers and their compilers have ended."""
    for note in folder.glob("*.held"):
        with contextlib.suppress(OSError):
            note.readlink().unlink()
