"""Tells a target that declines its input from one that crashes on it."""

# xgrammar raises RuntimeError, outlines-core ValueError, and llguidance's converter Exception.
_REFUSALS = (ValueError, RuntimeError, NotImplementedError, Exception)


def is_refusal(error: Exception) -> bool:
    """Whether the error is one of `_REFUSALS`, or a library's own class that is built on one.

    Python's more specific errors, such as NameError and RecursionError, come from mistakes.
    """
    built_in = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    return built_in in _REFUSALS
