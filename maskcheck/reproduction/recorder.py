"""Stands between a contract and its target, in a worker, and writes each call down as code."""

import contextlib
import dataclasses
import functools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from maskcheck.errors import explain
from maskcheck.model.contract import Signature
from maskcheck.model.scope import Target
from maskcheck.reproduction import steps
from maskcheck.reproduction.calls import Call
from maskcheck.reproduction.gradients import Gradients
from maskcheck.reproduction.steps import Code, NoReproduction, Shown, Step
from maskcheck.targets.blame import as_target

_MOST_STEPS = 100_000
_MOST_BYTES = 1 << 29


class Recorder:
    """`faithful` also rebuilds the memory around each tensor, and keeps the tensors that the
    contract keeps. Most faults show without that, in a much shorter program."""

    def __init__(
        self, signature: Signature, own_names: Mapping[str, str], path: Path, faithful: bool
    ) -> None:
        self._signature, self._own_names = signature, own_names
        self._path, self._faithful = path, faithful
        self._last_calls: dict[str, Call] = {}
        self._gradients = Gradients()
        self._steps = self._objects = 0
        self._is_in_a_call = self._has_given_up = False
        self._grad_enabled = True
        self._generators: list[Any] = []

    def around(self, target: Target) -> Target:
        """It changes torch for good, so the worker serves nothing else afterwards."""
        backward = torch.autograd.backward
        torch.autograd.backward = lambda *given, **named: self._backward(
            functools.partial(backward, *given, **named)
        )

        @functools.wraps(target, updated=())
        def recorded(*positional: Any, **keywords: Any) -> Any:
            if not self._signature.builds_object:
                return self.call("target", target, positional, keywords)
            self._objects += 1
            name = "built" if self._objects == 1 else f"built_{self._objects}"
            return _Object(self, name, self.call("target", target, positional, keywords, name))

        return recorded

    def call(
        self, callee: str, function: Target, positional: Any, keywords: Any, builds: str = ""
    ) -> Any:
        act = functools.partial(function, *positional, **keywords)
        if self._has_given_up:
            return act()
        own_keywords = {self._own_names.get(name, name): value for name, value in keywords.items()}
        call = Call(callee, self._names(callee, positional), positional, own_keywords, builds)
        with self._or_give_up():
            call.prepare(self._last_calls.get(callee), self._gradients, self._faithful)
        self._last_calls[callee] = call
        finish = functools.partial(call.finish, self._gradients, self._signature.fills_bitmask)
        return self._step(call.before, call.code, act, finish, call.groups)

    def _names(self, callee: str, positional: Sequence[Any]) -> list[str]:
        known = self._signature.positional
        if callee != "target":
            methods = self._signature.methods
            known = methods.positional.get(callee.partition(".")[2], ()) if methods else ()
        if callee != "target" and self._signature.fills_bitmask:
            known = tuple("bitmask" for one in positional[:1] if isinstance(one, torch.Tensor))
        return [*known, *(f"argument_{at + 1}" for at in range(len(known), len(positional)))]

    def _backward(self, act: Callable[[], None]) -> None:
        if self._is_in_a_call or self._has_given_up:
            return act()
        gradients = self._gradients
        try:
            self._step([], ("pass",), act, lambda _: gradients.finish(), (), gradients.attempt)
        finally:
            gradients.forget()

    def _step(
        self,
        before: list[Code],
        code: Code,
        act: Callable[[], Any],
        finish: Callable[[Any], list[Code | Shown]],
        groups: tuple[tuple[int, ...], ...],
        code_once_tried: Callable[[], tuple[list[Code], Code]] | None = None,
    ) -> Any:
        """Runs `act`, which `code` stands for. `finish` gives its lines once it has returned."""
        if torch.is_grad_enabled() != self._grad_enabled:
            self._grad_enabled = not self._grad_enabled
            before = [(f"torch.set_grad_enabled({self._grad_enabled})",), *before]
        generators = _generator_states()
        was_seeded = generators[:2] != self._generators[:2]
        step = Step((), seed=torch.initial_seed() if was_seeded else None, groups=groups)

        def write(lines: Callable[[], list[Code | Shown]], returned: bool = True) -> None:
            self._generators = _generator_states()
            drew = not returned or self._generators != generators
            with self._or_give_up():
                whole = (*before, *lines())
                self._write(dataclasses.replace(step, lines=whole, returned=returned, drew=drew))

        def failure(error: BaseException | None) -> list[Code | Shown]:
            first, tried = code_once_tried() if code_once_tried else ([], code)
            return [*first, *Call.attempt(tried, error)]

        write(lambda: failure(None), returned=False)
        self._is_in_a_call = True
        try:
            answer = as_target(act)()
        except (Exception, SystemExit) as error:
            write(functools.partial(failure, error))
            raise
        except BaseException:
            self._give_up("its ranks part ways, and would wait for each other for ever")
            raise
        finally:
            self._is_in_a_call = False
        write(lambda: finish(answer))
        return answer

    def _write(self, step: Step) -> None:
        if self._has_given_up:
            return
        steps.append(self._path, step)
        self._steps += step.returned
        if self._steps > _MOST_STEPS or self._path.stat().st_size > _MOST_BYTES:
            raise NoReproduction("its calls hold too much data")

    @contextlib.contextmanager
    def _or_give_up(self) -> Iterator[None]:
        """No trouble of the recorder's may be taken for the target's."""
        try:
            yield
        except NoReproduction as reason:
            self._give_up(str(reason))
        except Exception as error:
            self._give_up(f"maskcheck could not write a call down ({explain(error)})")

    def _give_up(self, reason: str) -> None:
        self._has_given_up = True
        steps.append(self._path, NoReproduction(reason))


class _Object:
    """An object that the target built. The calls of its methods are recorded too."""

    def __init__(self, recorder: Recorder, variable: str, built: Any) -> None:
        self._recorder, self._variable, self._built = recorder, variable, built

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._built, name)
        if not callable(found):
            return found
        callee = f"{self._variable}.{name}"
        return lambda *given, **named: self._recorder.call(callee, found, given, named)


def _generator_states() -> list[Any]:
    """torch's come first. Only seeding changes those between two calls."""
    on_gpu = torch.cuda.get_rng_state().tolist() if torch.cuda.is_initialized() else None  # type: ignore[no-untyped-call]
    on_cpu = torch.get_rng_state().numpy().tobytes()
    numpy_state: Any = np.random.get_state()
    return [
        torch.initial_seed(),
        on_cpu,
        on_gpu,
        numpy_state[1].tobytes(),
        numpy_state[2],
        random.getstate(),
    ]
