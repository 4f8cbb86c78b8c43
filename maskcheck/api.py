"""The Python API: `check`, and `parametrize` for pytest."""

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast

from maskcheck import contracts, plugin
from maskcheck.contracts.base import RUNS, Profile, Target
from maskcheck.errors import CannotCheck, NotApplicable, Violation, unknown
from maskcheck.report import text
from maskcheck.runner import targets
from maskcheck.runner.check import run_check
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
    timeout: float | None = None,
) -> None:
    """Check `target` against a contract. The keywords are the options of `maskcheck check`.

    Raises `Violation` with each finding, or `CannotCheck` if nothing could be learned.

    A callable runs in this process, so closures and debuggers work, but a crash ends the process
    and `timeout` does not apply. With `isolate=True`, with a TARGET string, or on several ranks, it
    runs in workers.
    """
    __tracebackhide__ = True
    given = {name: value for name, value in locals().items() if name in _KEYWORDS}
    _conclude(run_check(contract, target, _options(given)), given["report"])


_KEYWORDS = frozenset(check.__kwdefaults__ or ())


def parametrize(contract: str, target: Target | str, **options: Any) -> Callable[[F], F]:
    """A pytest decorator that gives one test for each property.

    The options are those of `check`, but for `report`. The test takes an argument named `check`,
    and calls it. A property whose keywords the target lacks is skipped.
    """
    import pytest

    for name in options.keys() - _KEYWORDS:
        raise unknown("option", name, sorted(_KEYWORDS))
    if "report" in options:
        raise CannotCheck("for one report of all the tests, run pytest with --maskcheck-report=DIR")
    loaded, parsed = contracts.load(contract), _options(options)
    bundled, named = targets.bundled(contract, target), parsed.named(loaded)
    strict = bool(bundled and bundled.ours)
    items = [
        pytest.param(
            functools.partial(_check_one, contract, target, parsed, p.name),
            id=f"{contract}/{p.name}",
        )
        for p in loaded.properties
        if p is RUNS or (p.name in named if named else strict or not p.strict)
    ]
    return cast(Callable[[F], F], pytest.mark.parametrize("check", items))


def _check_one(contract: str, target: Target | str, options: Options, name: str) -> None:
    import pytest

    __tracebackhide__ = True
    own = f"{contract}/{name}"
    try:
        result = run_check(contract, target, dataclasses.replace(options, properties=[name]))
    except NotApplicable as error:
        pytest.skip(str(error))
    # A crash is reported once, by the test of `runs`.
    (verdict,) = (p for p in result.properties if p.id == own)
    findings = tuple(finding for finding in result.findings if finding.property == own)
    result = dataclasses.replace(result, properties=(verdict,), findings=findings)
    if verdict.status == "not-run" and not result.interrupted:
        plugin.record(result)
        pytest.skip(f"{name} did not run: {verdict.reason}")
    _conclude(result, None)


def _options(given: Mapping[str, Any]) -> Options:
    def several(value: Any) -> list[Any]:
        return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)

    convert: dict[str, Callable[[Any], Any]] = {
        "domain": lambda keys: {
            key: ",".join(str(one).removeprefix("torch.") for one in several(value))
            for key, value in keys.items()
        },
        "properties": several,
        "known": lambda paths: list(map(Path, several(paths))),
        "corpus": lambda paths: list(map(Path, several(paths))),
        "logits": Path,
        "report": Path,
        "device": str,
    }
    fields = {k: convert[k](v) if k in convert else v for k, v in given.items() if v is not None}
    return Options(**{"report": plugin.report_folder() or DEFAULT_REPORT, **fields})


def _conclude(result: Result, report: AnyPath | None) -> None:
    __tracebackhide__ = True
    plugin.record(result)
    if report is not None:
        from maskcheck.report.files import write_reports

        try:
            write_reports([result], Path(report))
        except OSError as error:
            unwritten = f"the report could not be written to {report}: {error.strerror}"
            result = dataclasses.replace(result, problems=(*result.problems, unwritten))
    if result.interrupted:
        print(text.full(result))
        raise KeyboardInterrupt
    if result.findings:
        raise Violation("\n".join([*map(text.printable, result.problems), text.full(result)]))
    if result.problems:
        raise CannotCheck("\n".join(result.problems))
    print(text.full(result))
