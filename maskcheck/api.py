"""The Python API: `check`, and `parametrize` for pytest."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

import pytest

from maskcheck import plugin, pytest_items, registry
from maskcheck.errors import CannotCheck, Violation
from maskcheck.kit import RUNS, Profile, Target
from maskcheck.report import files, text
from maskcheck.runner import targets
from maskcheck.runner.check import run_check
from maskcheck.runner.inputs import check_declared
from maskcheck.runner.options import DEFAULT_REPORT, Options
from maskcheck.runner.results import Result

F = TypeVar("F", bound=Callable[..., Any])
AnyPath = str | os.PathLike[str]


def check(
    contract: str,
    target: Target | str,
    *,
    conventions: Mapping[str, str] | None = None,
    domain: Mapping[str, object] | None = None,
    keywords: Mapping[str, str] | None = None,
    unrelated: str | Iterable[str] = (),
    properties: str | Iterable[str] = (),
    examples: int | None = None,
    seed: int | None = None,
    profile: Profile = "quick",
    device: str = "auto",
    world_size: int | None = None,
    known: AnyPath | Iterable[AnyPath] = (),
    corpus: AnyPath | Iterable[AnyPath] = (),
    logits: AnyPath | None = None,
    tensor: str | None = None,
    at: Mapping[str, float] | None = None,
    report: AnyPath | None = None,
    isolate: bool = False,
    lift: bool = False,
    timeout: float | None = None,
    **inputs: Any,
) -> None:
    """Check `target` against a contract. The keywords are the options of `maskcheck check`.

    `inputs` are those that the contract declares, such as `schema` and `tokenizer`.

    Raises `Violation` with each finding, or `CannotCheck` if nothing could be learned.

    A callable runs in this process, so closures and debuggers work, but a crash ends the process
    and `timeout` does not apply. With `isolate=True`, with a TARGET string, or on several ranks, it
    runs in workers.
    """
    __tracebackhide__ = True
    given = {name: value for name, value in locals().items() if name in _KEYWORDS}
    folder = None if report is None else Path(report)
    with files.under_way(folder):
        result = run_check(contract, target, _options(contract, given | inputs))
    _conclude(result, folder)


_KEYWORDS = frozenset(check.__kwdefaults__ or ())


def parametrize(contract: str, target: Target | str, **options: Any) -> Callable[[F], F]:
    """A pytest decorator that gives one test for each property.

    The options are those of `check`, but for `report`. The test takes an argument named `check`,
    and must call it. The tests share one search. A property that did not run is skipped.
    """
    if "report" in options:
        raise CannotCheck("for one report of all the tests, run pytest with --maskcheck-report=DIR")
    loaded, parsed = registry.contract(contract), _options(contract, options)
    named, strict = parsed.search.named(loaded), targets.resolve(contract, target).ours
    if named:
        chosen = [claim for claim in loaded.properties if claim is RUNS or claim.name in named]
    else:
        chosen = [claim for claim in loaded.properties if strict or not claim.strict]
    search = pytest_items.SharedSearch(functools.partial(run_check, contract, target, parsed))
    ids = [loaded.property_id(claim.name) for claim in chosen]
    checks = [pytest_items.PropertyCheck(id_, search, _conclude) for id_ in ids]
    mark = pytest.mark.parametrize("check", checks, ids=ids)

    def decorate(test: F) -> F:
        return cast(F, mark(pytest_items.insisting_on_the_call(test)))

    return decorate


def _options(contract: str, given: Mapping[str, Any]) -> Options:
    def several(value: Any) -> list[Any]:
        return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)

    convert: dict[str, Callable[[Any], Any]] = {
        "domain": lambda keys: {
            key: ",".join(str(one).removeprefix("torch.") for one in several(value))
            for key, value in keys.items()
        },
        "unrelated": several,
        "properties": several,
        "known": lambda paths: list(map(Path, several(paths))),
        "corpus": lambda paths: list(map(Path, several(paths))),
        "logits": Path,
        "report": Path,
        "device": str,
    }
    loaded = registry.contract(contract)
    for name in {name for name, value in given.items() if value is not None} - _KEYWORDS:
        check_declared(loaded, name)
        convert[name] = loaded.inputs.from_python.get(name, str) if loaded.inputs else str
    fields = {k: convert[k](v) if k in convert else v for k, v in given.items() if v is not None}
    return Options(**{"report": plugin.report_folder() or DEFAULT_REPORT, **fields})


def _conclude(result: Result, report: Path | None = None) -> None:
    __tracebackhide__ = True
    plugin.record(result)
    unwritten = files.finish([result], report)
    result = dataclasses.replace(result, problems=(*result.problems, *unwritten))
    if result.interrupted:
        print(text.full(result))
        raise KeyboardInterrupt
    if result.findings:
        raise Violation("\n".join([*map(text.printable, result.problems), text.full(result)]))
    if result.problems:
        raise CannotCheck("\n".join(result.problems))
    print(text.full(result))
