"""The stand-in's CUDA graphs, and its `set_sync_debug_mode`.

Both refuse a call that would make the host wait for a card. A graph also keeps each torch call and
kernel launch with the arguments that it had, and a replay repeats them with no Python between. So
a number that was read on the host while capturing stays as it was, as in a real graph.
"""

import contextlib
import functools
from unittest import mock

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

_watching = []
"""While the host must not wait, the graph that is being captured, or None."""
_debugging = contextlib.ExitStack()
_IN_PLACE_OPERATORS = {"__setitem__", "__iadd__", "__isub__", "__imul__", "__iand__", "__ior__"}


def tensors_in(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def copy_between_host_and_card(queued):
    """A graph could hold a queued copy, but would later read host memory that nobody keeps."""
    if _watching and (_watching[-1] is not None or not queued):
        raise RuntimeError("the host waits for the card: a copy between the two")


def _on_meta(tensor):
    return torch.empty_like(tensor, device="meta")


def _refuse_reading_values(function, arguments, named):
    """A meta tensor has no values. So a call fails on one if its answer or its shape needs them."""
    with torch._C.DisableTorchFunction():
        arguments, named = tree_map_only(torch.Tensor, _on_meta, (arguments, named))
        if "device" in named:
            named = named | {"device": "meta"}
        try:
            function(*arguments, **named)
        except (RuntimeError, NotImplementedError) as error:
            raise RuntimeError(f"the host waits for the card: {error}") from error


def _call_again(function, arguments, named, results):
    with torch._C.DisableTorchFunction():
        for old, new in zip(results, tensors_in(function(*arguments, **named)), strict=False):
            old.copy_(new)


def run(function, arguments, named):
    """Makes a torch call whose work a card would do."""
    if not _watching:
        return function(*arguments, **named)
    _refuse_reading_values(function, arguments, named)
    graph, name = _watching[-1], getattr(function, "__name__", "")
    if graph is None:
        return function(*arguments, **named)
    if name in _IN_PLACE_OPERATORS or (name.endswith("_") and not name.endswith("__")):
        graph.work.append(functools.partial(_call_again, function, arguments, named, []))
        return arguments[0]
    result = function(*arguments, **named)
    with torch._C.DisableTorchFunction():
        given = {x.untyped_storage().data_ptr() for x in tensors_in((arguments, named))}
        made = [x for x in tensors_in(result) if x.untyped_storage().data_ptr() not in given]
    if made and "empty" not in name:
        graph.work.append(functools.partial(_call_again, function, arguments, named, made))
    return result


@contextlib.contextmanager
def _watch(graph):
    from triton.runtime.interpreter import GridExecutor

    interpret = GridExecutor.__call__

    def launch(*arguments, **named):
        if graph is not None:
            graph.work.append(functools.partial(interpret, *arguments, **named))
            return
        # The interpreter itself copies a kernel's arguments to the host.
        with mock.patch(f"{__name__}._watching", []):
            interpret(*arguments, **named)

    with mock.patch.object(GridExecutor, "__call__", launch):
        _watching.append(graph)
        try:
            yield
        finally:
            _watching.pop()


class _Graph:
    def __init__(self):
        self.work = []

    def replay(self):
        for work in self.work:
            work()


def _set_sync_debug_mode(mode):
    _debugging.close()
    if mode == "error":
        _debugging.enter_context(_watch(None))


def install():
    torch.cuda.CUDAGraph, torch.cuda.graph = _Graph, _watch
    torch.cuda.set_sync_debug_mode = _set_sync_debug_mode
