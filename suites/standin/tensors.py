"""Where the stand-in's tensors live.

The card is noted on a tensor's storage, so views follow their base, and a tensor stays a plain
`torch.Tensor` for autograd, Triton and gloo.
"""

from unittest import mock

import torch
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode

from suites.standin import cards, generators, streams
from suites.standin.streams import tensors_in

_real = torch._C.TensorBase
# CUDA lets these take host tensors beside device ones, or they use only the other's shape.
_MAY_MIX = {"copy_", "set_", "view_as", "reshape_as", "expand_as", "__set__"}
_INDEXING = {"__getitem__", "__setitem__"}
_PRODUCTS = {"mm", "bmm", "addmm", "baddbmm"}


def card_of(tensor):
    """The index of a tensor's card, or None on the host."""
    with torch._C.DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "standin_card", None)


def _place(tensor, card):
    with torch._C.DisableTorchFunction():
        tensor.untyped_storage().standin_card = card
    return tensor


def _device(tensor):
    card = card_of(tensor)
    if card is not None:
        return torch.device("cuda", card)
    with torch._C.DisableTorchFunction():
        return _real.device.__get__(tensor)


def _call(function, arguments, named):
    return function(*arguments, **named)


def _to(tensor, *arguments, copy=False, **named):
    if arguments and isinstance(arguments[0], torch.Tensor):
        device, dtype = arguments[0].device, arguments[0].dtype
    else:
        device, dtype, *_ = torch._C._nn._parse_to(*arguments, **named)
    source = card_of(tensor)
    destination = source if device is None else cards.index_of(device)
    if source is not None or destination is not None:
        cards.synchronize()
    if source != destination:
        streams.copy_between_host_and_card(queued=source is None and named.get("non_blocking"))
    run = _call if source is None else streams.run
    with torch._C.DisableTorchFunction():
        moved = run(_real.to, (tensor,), {"dtype": dtype, "copy": copy or destination != source})
    return _place(moved, destination)


def _numpy(tensor, **named):
    if tensor.is_cuda and not named.get("force"):
        raise TypeError(f"can't convert {tensor.device} device type tensor to numpy")
    with torch._C.DisableTorchFunction():
        return _real.numpy(tensor, **named)


def _refuse_mixing(name, tensors):
    # A host tensor with no dimensions counts as a number.
    places = {card_of(tensor) for tensor in tensors if tensor.is_cuda or tensor.dim()}
    if name in _INDEXING and tensors[0].is_cuda:
        places.discard(None)
    if len(places) > 1 and name not in _MAY_MIX:
        found = " and ".join(sorted({str(tensor.device) for tensor in tensors}))
        raise RuntimeError(f"Expected all tensors to be on the same device, but found {found}")


class _Placement(TorchFunctionMode):
    """Runs every torch function on the host, and puts its results where CUDA would."""

    def __init__(self, may_mix=False):
        super().__init__()
        self._may_mix = may_mix

    def __torch_function__(self, function, types, arguments=(), named=None):
        name, named = getattr(function, "__name__", ""), dict(named or {})
        if name in ("device", "_parse_to"):
            return function(*arguments, **named)
        named.pop("pin_memory", None)
        if "generator" in named:
            named["generator"] = generators.for_the_host(named["generator"])
        given = tensors_in((arguments, named))
        card = next((card_of(tensor) for tensor in given if tensor.is_cuda), None)
        if card is not None:
            cards.synchronize()
            # A slice on the left of an assignment is a copy, which may cross devices.
            copies = name == "__setitem__" and not tensors_in(arguments[1])
            _refuse_mixing("copy_" if copies or self._may_mix else name, given)
            if any(tensor.dim() and not tensor.is_cuda for tensor in given):
                streams.copy_between_host_and_card(queued=named.get("non_blocking"))
            if name in _PRODUCTS and (wider := named.pop("out_dtype", None)):
                arguments = tuple(one.to(wider) for one in arguments)  # Only CUDA has that keyword.

        if named.get("device") is not None:
            destination = cards.index_of(named["device"])
            if destination is not None:
                named["device"] = "cpu"
            if name in ("tensor", "as_tensor", "asarray") and destination != card:
                streams.copy_between_host_and_card(queued=False)
            result = (_call if destination is None else streams.run)(function, arguments, named)
            if name in ("as_tensor", "asarray") and destination != card:
                result = result.clone()  # It may share memory with its argument.
            return _place(result, destination)

        result = (_call if card is None else streams.run)(function, arguments, named)
        if card is not None:
            for tensor in tensors_in(result):
                if not any(tensor is argument for argument in given):
                    _place(tensor, card)
        return result


def _placing_in_backward(run_backward):
    """A mode is off inside the call that it handles, and so would be in all of `backward`."""

    own_backward = BackwardCFunction.apply

    def run(results, *arguments, **named):
        card = next((card_of(result) for result in tensors_in(results)), None)

        # The gradients that torch works out in C++ are on no card, so mixing cannot be refused.
        # A `Function` may ask where its own are, so those go on the card of the results.
        def with_placed_gradients(context, *gradients):
            for gradient in tensors_in(gradients) if card is not None else ():
                _place(gradient, card)
            return own_backward(context, *gradients)

        placing = mock.patch.object(BackwardCFunction, "apply", with_placed_gradients)
        with placing, _Placement(may_mix=True):
            return run_backward(results, *arguments, **named)

    return run


def install():
    torch.autograd._engine_run_backward = _placing_in_backward(torch.autograd._engine_run_backward)
    tensor = torch.Tensor
    tensor.device = property(_device)
    tensor.is_cuda = property(lambda self: card_of(self) is not None)
    tensor.is_cpu = property(lambda self: self.device.type == "cpu")
    tensor.get_device = lambda self: self.device.index if self.is_cuda else -1
    tensor.to = _to
    tensor.cpu = lambda self: self.to("cpu")
    tensor.cuda = lambda self, device="cuda", **_: self.to(device)
    tensor.pin_memory = lambda self: self
    tensor.numpy = _numpy
    _Placement().__enter__()
