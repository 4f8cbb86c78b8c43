"""Every contract on every bundled target."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from maskcheck import registry
from maskcheck.corpus import known
from maskcheck.errors import CannotCheck, Unavailable, unknown
from maskcheck.kit import Adapter
from maskcheck.runner import jobs
from maskcheck.runner.check import Progress, read_corpus, run_check
from maskcheck.runner.options import Options
from maskcheck.runner.results import Result, not_run
from maskcheck.runner.workers import devices


def run_matrix(
    contract_names: Sequence[str],
    target_names: Sequence[str],
    options: Options,
    progress_of: Callable[[str, str], Progress],
) -> Iterator[Result]:
    """The results come in the same order, and are the same, for any number of jobs."""
    contracts = [registry.contract(name) for name in dict.fromkeys(contract_names)]
    contracts = contracts or registry.contracts()
    every = [one for contract in contracts for one in registry.bundled(contract.name).values()]
    names = dict.fromkeys(target.adapter.name for target in every)
    for name in target_names:
        if name not in names:
            raise unknown("bundled target", name, names)
    chosen = [target for target in every if target.adapter.name in (target_names or names)]

    # Bad input must end the run, and not become a column of things that did not run.
    if options.target.device not in ("auto", "cpu"):
        devices.pick(options.target.device, devices.ANY, devices.count(options.target.device))
    known.read_all(options.search.known)
    read_corpus(options)

    slow_allowed = options.search.profile == "nightly" or bool(target_names)
    runnable = sum(not _why_left_out(target, slow_allowed) for target in chosen)
    at_once = max(
        1, min(options.search.jobs or jobs.default_count(options.target.device), runnable)
    )
    options = options.but(
        known=(*registry.known_files(), *options.search.known),
        budget=options.search.budget * at_once / max(1, runnable),
    )
    tasks = [
        jobs.Task(
            target.adapter.contract,
            target.adapter.name,
            functools.partial(_check, target, options, slow_allowed),
        )
        for target in chosen
    ]
    lacking = {} if contract_names or target_names else registry.unavailable()
    left_out = [not_run(name, "plugin", error, must_run=False) for name, error in lacking.items()]
    return itertools.chain(jobs.run_all(tasks, at_once, progress_of), left_out)


def why_left_to_nightly(adapter: Adapter) -> str:
    return f"left to --profile nightly: {adapter.nightly_only}"


def _why_left_out(target: registry.Bundled, slow_allowed: bool) -> str:
    if reason := target.why_unavailable():
        return reason
    if target.adapter.nightly_only and not slow_allowed:
        return why_left_to_nightly(target.adapter)
    return ""


def _check(
    target: registry.Bundled, options: Options, slow_allowed: bool, progress: Progress
) -> Result:
    contract, name = target.adapter.contract, target.adapter.name
    try:
        if reason := _why_left_out(target, slow_allowed):
            raise Unavailable(reason)
        return run_check(contract, name, options, progress)
    except CannotCheck as error:
        # An engine may have moved on. maskcheck.fast has no such excuse.
        return not_run(contract, name, error, must_run=target.ours)
