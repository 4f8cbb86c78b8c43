"""The stand-in's `torch.cuda`: how many cards there are, which is current, and device asserts."""

from dataclasses import dataclass
from types import SimpleNamespace

import torch

from suites.standin import NAME


@dataclass
class _State:
    count: int = 0
    current: int = 0
    used: bool = False
    asserted: bool = False


_state = _State()
_PROPERTIES = SimpleNamespace(name=NAME, multi_processor_count=4, gcnArchName="", major=8, minor=0)


def index_of(device):
    """The card that a device argument names, or None for the host."""
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if device.type != "cuda":
        return None
    index = _state.current if device.index is None else device.index
    if index >= _state.count:
        raise RuntimeError("CUDA error: invalid device ordinal")
    _state.used = True
    return index


def device_assert():
    """Stands for a failed assert in a kernel. The call returns, and all later work raises."""
    _state.asserted = True


def synchronize(*_):
    if _state.asserted:
        raise RuntimeError("CUDA error: device-side assert triggered")


def _set_device(device):
    _state.current = index_of(device)


def _exchange_device(index):
    """What `with torch.cuda.device(...)` calls. A negative index changes nothing."""
    if index < 0:
        return -1
    previous = _state.current
    _set_device(index)
    return previous


class _Idle:
    """A stream or an event. All work is done by the time its call returns."""

    def __init__(self, *_, **__):
        pass

    record = wait_event = wait_stream = synchronize = synchronize


def install(count):
    _state.count = count
    replacements = {
        "is_available": lambda: count > 0,
        "is_initialized": lambda: _state.used,
        "device_count": lambda: count,
        "current_device": lambda: _state.current,
        "set_device": _set_device,
        "_exchange_device": _exchange_device,
        "_maybe_exchange_device": _exchange_device,
        "get_device_name": lambda device=None: NAME,
        "get_device_properties": lambda device=None: _PROPERTIES,
        "synchronize": synchronize,
        "current_stream": _Idle,
        "Event": _Idle,
    }
    for name, replacement in replacements.items():
        setattr(torch.cuda, name, replacement)
