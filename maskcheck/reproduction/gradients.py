"""The lines for a backward pass.

A contract starts that pass itself, from tensors that it may have made out of the target's answers.
So hooks catch what reaches each answer, and what comes out at each input.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from torch import Tensor

from maskcheck.reproduction.arguments import Memory, joined
from maskcheck.reproduction.helpers import digest
from maskcheck.reproduction.steps import Code, Shown


class Gradients:
    def __init__(self) -> None:
        self._calls = 0
        self._inputs: dict[str, Tensor | None] = {}
        """For each leaf in the program, the gradient that it has been given."""
        self._upstream: dict[str, tuple[Code, Tensor, str]] = {}
        """For each answer, the code of its gradient, that gradient, and its digest then."""
        self._later: list[Callable[[], list[Shown]]] = []

    def suffix_for(self, arguments: Iterable[Any]) -> str:
        """Several calls may lead to one backward pass, so each needs variables of its own."""
        if not any(isinstance(one, Tensor) and one.requires_grad for one in arguments):
            return ""
        self._calls += 1
        return f"_{self._calls}" if self._calls > 1 else ""

    def watch_input(self, variable: str, tensor: Tensor) -> list[Code]:
        """The lines that make it need a gradient."""
        leaf = variable if tensor.is_leaf else f"leaf_of_{variable}"
        if leaf in self._inputs:  # It is kept from the call before.
            return []
        self._inputs[leaf] = None

        def arrived(gradient: Tensor | None) -> None:
            self._inputs[leaf] = None if gradient is None else gradient.clone()

        tensor.register_hook(arrived)  # type: ignore[no-untyped-call]
        if tensor.is_leaf:
            return [(f"{variable}.requires_grad_()",)]
        # It is an operation's result, as a model's logits are, which a target may write to.
        return [
            (f"{leaf} = {variable}.clone().requires_grad_()",),
            (f"{variable} = {variable}.detach().copy_({leaf})",),
        ]

    def watch_answer(self, variable: str, answer: Any) -> None:
        for name, tensor in _tensors_in(variable, answer):

            def arrived(gradient: Tensor | None, name: str = name) -> None:
                if gradient is not None:
                    code = Memory.of(gradient).with_its_strides("upstream")
                    self._upstream[name] = (code, gradient, digest(gradient))

            if tensor.requires_grad:
                tensor.register_hook(arrived)  # type: ignore[no-untyped-call]

    def then_show(self, changes: Callable[[], list[Shown]]) -> None:
        """A backward pass may write to the arguments of its call."""
        if self._inputs:
            self._later.append(changes)

    def attempt(self) -> tuple[list[Code], Code]:
        """The lines that lead up to the backward pass, and the pass itself."""
        gradients = joined([code for code, _, _ in self._upstream.values()])
        answers = ", ".join(self._upstream)
        return [("upstream = [", *gradients, "]")], (
            f"torch.autograd.backward([{answers}], upstream)",
        )

    def finish(self) -> list[Code | Shown]:
        before, backward = self.attempt()
        lines: list[Code | Shown] = [*before, backward]
        lines += [Shown((f"{leaf}.grad",), digest(got)) for leaf, got in self._inputs.items()]
        for place, (_, gradient, was) in enumerate(self._upstream.values()):
            if digest(gradient) != was:
                lines.append(Shown((f"upstream[{place}]",), digest(gradient)))
        lines += [shown for changes in self._later for shown in changes()]
        return lines

    def forget(self) -> None:
        """A pass that has ended, even by raising, is no part of the next one."""
        self._inputs, self._upstream, self._later = {}, {}, []


def _tensors_in(variable: str, answer: Any) -> Iterator[tuple[str, Tensor]]:
    if isinstance(answer, Tensor):
        yield variable, answer
    elif isinstance(answer, list | tuple | dict):
        for key, part in answer.items() if isinstance(answer, dict) else enumerate(answer):
            yield from _tensors_in(f"{variable}[{key!r}]", part)
