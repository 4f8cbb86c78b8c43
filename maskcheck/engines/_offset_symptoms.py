"""The symptom of a Triton kernel that multiplies a row's index by its stride in int32."""

import ctypes

from maskcheck.kit import Fault


def explained_by_a_wrapped_offset(fault: Fault, rows: int, stride: int) -> bool:
    """The wrong row starts at an offset that wraps, or is where such an offset lands."""
    if stride >= 2**31:  # Triton passes a stride that large as an int64.
        return False
    starts = [row * stride for row in range(rows)]
    wrapped = {start: ctypes.c_int32(start).value for start in starts if start >= 2**31}
    if fault.property == "memory":
        return bool(wrapped)
    return fault.row is not None and starts[fault.row] in {*wrapped, *wrapped.values()}
