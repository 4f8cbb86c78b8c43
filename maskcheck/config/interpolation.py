"""Has OmegaConf resolve the `${...}` that bear on a verdict. Others may stay unresolvable."""

import contextlib
import datetime
import importlib.util
import re
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

from maskcheck.config import document, keys, unknown, verl
from maskcheck.errors import CannotCheck, explain
from maskcheck.oracle.determinism import SECTION

MAX_SECONDS = 10
"""Of CPU time, for Hydra and OmegaConf, which set no limit on how far a config expands."""
_MAX_STRING = 4096
INSTALL = "pip install 'maskcheck[hydra]'"

_READ_WHOLE = {keys.CONFIG, SECTION, verl.RAY_VARIABLES[-1], "sglang"}
_READ = {
    *(*keys.DECISIVE, *_READ_WHOLE, *verl.ROLLOUT, *verl.REWARD, *verl.TEACHERS),
    *(*verl.RAY_VARIABLES, "vllm", "inference", "teacher_model", "name", "enable", "enabled"),
    *("mode", "backend", "seed", "tensor_model_parallel_size"),
}


class _OutOfTime(BaseException):
    """Not an Exception, which OmegaConf would catch and carry on from."""


def has_hydra() -> bool:
    return importlib.util.find_spec("hydra") is not None


@contextlib.contextmanager
def guarded(variables: Mapping[str, str]) -> Iterator[None]:
    """Lets `${oc.env:...}` see the launch's variables, and bounds the time that is spent."""

    def give_up(*_: object) -> None:
        raise _OutOfTime

    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch("os.environ", dict(variables)))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGPROF, signal.signal(signal.SIGPROF, give_up))
            stack.callback(signal.setitimer, signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_PROF, MAX_SECONDS)
        try:
            yield
        except (_OutOfTime, RecursionError):
            raise CannotCheck("its interpolations or defaults expand without end") from None


def for_omegaconf(value: Any) -> Any:
    """Plain data as OmegaConf can hold it."""
    if isinstance(value, dict):
        return {key: for_omegaconf(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_omegaconf(item) for item in value]
    if isinstance(value, datetime.date):  # OmegaConf's own reader leaves dates as text.
        return str(value)
    # Interpolations that repeat a long string would fill the memory before the time is up.
    if isinstance(value, str) and len(value) > _MAX_STRING:
        return unknown.mark(f"a string of more than {_MAX_STRING} characters")
    return value


def referenced_keys(tree: Any) -> set[str]:
    """The top-level keys that interpolations refer to."""
    texts = [item for _, table in keys.tables(tree) for item in table.values()]
    reference = re.compile(r"\$\{(?:oc\.select: ?)?\.*([\w-]+)")
    return {key for text in texts if isinstance(text, str) for key in reference.findall(text)}


def resolve(tree: Any, variables: Mapping[str, str]) -> Any:
    """A copy of the tree. An interpolation that fails is followed by unknown text that says why."""
    wanted = [
        (*place, key)
        for place, table in keys.tables(tree)
        for key, value in table.items()
        if _is_interpolation(value) and _is_read((*place, key))
    ]
    if not wanted:
        return tree
    if not has_hydra():
        raise CannotCheck(
            f"{keys.dotted(wanted[0])} is an interpolation. To resolve it, {INSTALL}; "
            "or have Hydra resolve the file first, with --cfg job --resolve"
        )
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    with guarded(variables):
        try:
            return _resolved(OmegaConf.create(for_omegaconf(tree)), tree, ())
        except OmegaConfBaseException as error:
            raise CannotCheck(f"OmegaConf refuses the file: {explain(error)}") from None


def _is_interpolation(value: Any) -> bool:
    return isinstance(value, str) and "${" in value


def _is_read(place: keys.Place) -> bool:
    names = [str(key).replace("-", "_") for key in place]
    is_teacher = place[:-1] == verl.TEACHERS
    return names[-1] in _READ or is_teacher or not _READ_WHOLE.isdisjoint(names)


def _resolved(node: Any, plain: Any, place: keys.Place) -> Any:
    """`plain` is the unresolved data of `node`, which knows what its interpolations refer to."""
    from omegaconf import OmegaConf
    from omegaconf.errors import OmegaConfBaseException

    if not isinstance(plain, dict):
        return plain
    if len(place) > document.MAX_DEPTH:
        raise RecursionError
    result = dict(plain)
    for key, value in plain.items():
        if isinstance(value, dict):
            result[key] = _resolved(node[key], value, (*place, key))
        elif _is_interpolation(value) and _is_read((*place, key)):
            try:
                target = node[key]
            except OmegaConfBaseException as error:
                problem = str(error).partition("\n")[0][:200]
                result[key] = value + unknown.mark(
                    f"{value[:80]}, which does not resolve ({problem}); "
                    "give the whole launch, or the output of --cfg job --resolve"
                )
                continue
            data = OmegaConf.to_container(target) if OmegaConf.is_config(target) else target
            result[key] = _resolved(target, data, (*place, key))
    return result
