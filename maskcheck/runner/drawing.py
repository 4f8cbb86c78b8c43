"""One Hypothesis run, set up so that its seed alone decides its cases."""

import contextlib
import importlib
import random
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import hypothesis
from hypothesis.errors import NoSuchExample, Unsatisfiable


class Stop(BaseException):
    """Leaves a run. It is no Exception, which Hypothesis would try to shrink."""


def find(
    cases: hypothesis.strategies.SearchStrategy[Any],
    fails: Callable[[Any], bool],
    examples: int,
    chance: random.Random,
) -> None:
    """Give `fails` cases until one does, then ever smaller ones. It keeps what it needs."""
    errors: list[Exception] = []

    def condition(case: Any) -> bool:
        try:
            return fails(case)
        except Exception as error:
            errors.append(error)
            raise Stop from None

    # Nothing is taken from the current profile, so that CI=true changes nothing.
    settings = hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        derandomize=False,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
    )
    ending = contextlib.suppress(NoSuchExample, Unsatisfiable, Stop)
    with ending, _independent_draws(), warnings.catch_warnings():
        # It writes out a failing case for a report that is never shown, and may find it long.
        warnings.filterwarnings("ignore", "Generating overly large repr")
        hypothesis.find(cases, condition, settings=settings, random=chance)
    if errors:
        raise errors[0]


@contextlib.contextmanager
def _independent_draws() -> Iterator[None]:
    """Turns off two habits of Hypothesis for which it has no setting.

    It mixes in numbers from the source of imported modules. One seed would then give different
    cases from the CLI, under pytest, and after any edit.

    And it follows each example with up to six that differ in one choice. Of the few cases that a
    check can afford at real vocabulary sizes, most would be near copies.

    If a version moves these names, checks still work; the runner's tests say what was lost.
    """
    with contextlib.ExitStack() as undo:

        def replace(owner: Any, name: str, value: Any) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        with contextlib.suppress(ImportError, AttributeError):
            providers = importlib.import_module("hypothesis.internal.conjecture.providers")
            none, cache = providers.Constants(), providers.CONSTANTS_CACHE.cache
            replace(providers, "_get_local_constants", lambda: none)
            cache.clear()
            undo.callback(cache.clear)
        with contextlib.suppress(ImportError, AttributeError):
            engine = importlib.import_module("hypothesis.internal.conjecture.engine")
            replace(engine.ConjectureRunner, "generate_mutations_from", lambda self, data: None)
        yield
