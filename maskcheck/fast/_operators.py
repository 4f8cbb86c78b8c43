"""Makes a function a torch custom operator, which `torch.compile` calls without looking inside."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

import torch
from torch.compiler import is_dynamo_compiling

from maskcheck.fast._arguments import OFF, Parameter, check_length

_PLAIN_DISPATCH = torch.Tensor.__torch_dispatch__
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def never_traced(
    function: Callable[_Arguments, _Result],
) -> Callable[_Arguments, _Result]:
    """`torch.compile` calls the function as it is.

    Tracing would unroll its loops over tiles and chunks, and cannot follow a kernel's addresses.
    """

    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        # As a decorator, `disable` would import the compiler, which takes seconds.
        chosen = function
        if torch.compiler.is_compiling():
            chosen = torch.compiler.disable(function)  # type: ignore[no-untyped-call]
        return chosen(*args, **kwargs)

    return call


def is_traced(data: torch.Tensor) -> bool:
    """Whether a call must go through its operator, because `data` may have no memory.

    Other calls skip torch's dispatcher, which takes longer than the smaller kernels do.
    """
    return (
        is_dynamo_compiling()
        or type(data).__torch_dispatch__ is not _PLAIN_DISPATCH
        or data.is_meta
    )


def register(
    name: str,
    function: Callable[..., Any],
    fake: Callable[..., Any],
    *,
    mutates: Sequence[str] = (),
    waits: bool = False,
) -> None:
    """Defines `torch.ops.maskcheck.<name>`. One that `waits` for the device stays out of graphs."""
    tags = [torch.Tag.cudagraph_unsafe] if waits else []
    operator = torch.library.custom_op(
        f"maskcheck::{name}", function, mutates_args=mutates, tags=tags
    )
    operator.register_fake(fake)


def as_operands(given: Mapping[str, Parameter | None], logits: torch.Tensor) -> list[torch.Tensor]:
    """The parameters as tensors. Their values are checked when the operator runs."""
    operands = []
    for name, value in given.items():
        value = OFF.get(name) if value is None else value
        if value is None or isinstance(value, bool | str):
            raise ValueError(f"{name} must be a number or one number per row, got {value!r}")
        if isinstance(value, torch.Tensor):
            operand = value.detach()
        elif isinstance(value, int | float):
            # A number that is only multiplied by may change without a new compilation.
            operand = logits.new_ones((), dtype=torch.float64) * value
        else:
            operand = torch.as_tensor(value, dtype=torch.float64, device="cpu")
        check_length(name, operand.shape, logits.shape[0])
        operands.append(operand)
    return operands


def by_name(operands: Sequence[torch.Tensor]) -> dict[str, Parameter | None]:
    """The keep masks' parameters, from what `as_operands` made of them."""
    return dict(zip(("temperature", "top_k", "top_p", "min_p"), operands, strict=True))
