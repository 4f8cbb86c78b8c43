"""Tells a target that declines its input from one that crashes on it."""

import dis

# xgrammar raises RuntimeError, outlines-core ValueError, and llguidance's converter Exception.
_REFUSALS = (ValueError, RuntimeError, NotImplementedError, Exception)
_OPERATORS = ("UNPACK_", "BINARY_", "INPLACE_", "COMPARE_", "FORMAT_")
"""How the names begin of the instructions that unpack, compute, index, compare and format."""


def is_refusal(error: Exception) -> bool:
    """Whether the error is one of `_REFUSALS`, or a library's own class that is built on one.

    Python's more specific errors, such as NameError and RecursionError, come from mistakes.
    """
    built_in = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    return built_in in _REFUSALS and not _comes_from_an_operator(error)


def _comes_from_an_operator(error: Exception) -> bool:
    """As in `a, b = parts`. A refusal comes from a `raise`, or from a call of compiled code."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    return last is not None and any(
        step.offset == last.tb_lasti and step.opname.startswith(_OPERATORS)
        for step in dis.get_instructions(last.tb_frame.f_code)
    )
