"""The pytest items of `maskcheck.parametrize`: one for each property, all sharing one search."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pytest

from maskcheck import plugin
from maskcheck.errors import CannotCheck, NotApplicable
from maskcheck.runner.results import Result


@dataclass
class _Shared:
    result: Result
    read_by: set[str] = field(default_factory=set)
    """The ids of the properties whose tests have had this result."""


class SharedSearch:
    """Runs a check once for the tests that differ only in their property."""

    def __init__(self, run: Callable[[], Result]) -> None:
        self._run = run
        self._by_test: dict[str, _Shared] = {}

    def result_for(self, property_id: str) -> Result:
        # The test's other parameters may change what the target does, through a fixture say.
        test = os.environ.get("PYTEST_CURRENT_TEST", "").replace(property_id, "")
        shared = self._by_test.get(test)
        # Whoever asks twice, as a rerun does, wants to know about the code as it is now.
        if shared is None or property_id in shared.read_by or shared.result.interrupted:
            shared = self._by_test[test] = _Shared(self._run())
        shared.read_by.add(property_id)
        return shared.result


class PropertyCheck:
    """The `check` that one test is given."""

    def __init__(
        self, property_id: str, search: SharedSearch, conclude: Callable[[Result], None]
    ) -> None:
        self._id, self._search, self._conclude = property_id, search, conclude
        self.calls = 0

    def __call__(self) -> None:
        __tracebackhide__ = True
        self.calls += 1
        try:
            whole = self._search.result_for(self._id)
        except NotApplicable as error:
            pytest.skip(str(error))
        (own,) = (claim for claim in whole.properties if claim.id == self._id)
        findings = tuple(finding for finding in whole.findings if finding.property == self._id)
        result = dataclasses.replace(whole, properties=(own,), findings=findings)
        if own.status == "not-run" and not result.interrupted:
            plugin.record(result)
            pytest.skip(f"{self._id.partition('/')[2]} did not run: {own.reason}")
        self._conclude(result)


def insisting_on_the_call(test: Any) -> Any:
    """The test, or the class of tests, made to fail if it returns without calling `check()`."""
    if inspect.isclass(test):
        for name, method in inspect.getmembers(test, inspect.isfunction):
            is_plain_method = inspect.getattr_static(test, name) is method
            if is_plain_method and "check" in inspect.signature(method).parameters:
                setattr(test, name, insisting_on_the_call(method))
        return test

    def calls(keywords: dict[str, Any]) -> int | None:
        check = keywords.get("check")
        return check.calls if isinstance(check, PropertyCheck) else None

    def insist(before: int | None, after: int | None) -> None:
        __tracebackhide__ = True
        if before is not None and before == after:
            raise CannotCheck("the test never called check(), so nothing was checked")

    @functools.wraps(test)
    def plain(*arguments: Any, **keywords: Any) -> None:
        __tracebackhide__ = True
        before = calls(keywords)
        test(*arguments, **keywords)
        insist(before, calls(keywords))

    @functools.wraps(test)
    async def awaited(*arguments: Any, **keywords: Any) -> None:
        __tracebackhide__ = True
        before = calls(keywords)
        await test(*arguments, **keywords)
        insist(before, calls(keywords))

    return awaited if inspect.iscoroutinefunction(test) else plain
