"""Gives the two scanners short names, for `maskcheck check` and `maskcheck run`."""

from maskcheck import kit


# An engine is imported only when it is loaded, in a worker, since it may be slow or absent.
def _window() -> kit.Target:
    from maskcheck_example.scanners import by_window

    return by_window


def _counter() -> kit.Target:
    from maskcheck_example.scanners import by_counter

    return by_counter


ENGINE = kit.Engine(
    package="maskcheck-example",
    versions=">=1.0,<2",
    adapters=(
        kit.Adapter("example-window", "stop-sequence", _window, default=True),
        kit.Adapter("example-counter", "stop-sequence", _counter),
    ),
)
