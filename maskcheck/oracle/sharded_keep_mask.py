"""What sharding adds to the keep mask. The real columns of an active row are `keep_mask`'s."""

from collections.abc import Sequence


def misplaced(joined: Sequence[bool], real_vocab_size: int, active: bool) -> int | None:
    """The first wrong column: kept padding in an active row, or any drop in an inactive one."""
    if active:
        return next((c for c in range(real_vocab_size, len(joined)) if joined[c]), None)
    return next((column for column, kept in enumerate(joined) if not kept), None)
