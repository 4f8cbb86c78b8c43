"""Measures `maskcheck check server` on real servers, and writes reports/servers.md.

    python -m benchmarks.servers faults    faults in a proxy in front of llama-server, and no fault
    python -m benchmarks.servers matrix [TARGET ...]

The servers must be on PATH: see .ci/servers. Each part replaces its own results in servers.json.
"""

import argparse
import contextlib
import dataclasses
import json
import time
from pathlib import Path
from unittest import mock

from benchmarks.servers_page import page
from maskcheck import registry
from maskcheck.contracts.servers.launching import Launched
from maskcheck.corpus import known
from maskcheck.errors import Unavailable
from maskcheck.runner import check, shrinking, targets
from maskcheck.runner.examiner import open_examiner
from maskcheck.runner.options import Options
from suites.server.faults import FAULTS
from suites.server.serving import forward_to, serve

RESULTS = Path("reports/servers.json")
FAULT_SEEDS, BARE_SEEDS = range(5), range(20)


@contextlib.contextmanager
def only_finding():
    """No time goes on shrinking. The server's own known findings are excused behind the proxy."""
    with (
        mock.patch.object(shrinking, "_SECONDS", 0),
        mock.patch.object(check, "_try_known_cases", return_value={}),
        mock.patch.object(known.Known, "applies", _applies_to_llama_server),
    ):
        yield


def _applies_to_llama_server(finding, contract, target):
    return "llama-server" in finding.targets


def whole_check(address, seed):
    """The properties that a default check fails, up to its first new finding."""
    options = Options(seed=seed, shipped=False, stop_at_first=True, known=registry.known_files())
    result = check.run_check("server", address, options)
    assert not result.problems, result.problems
    for finding in result.findings:
        print(" ", seed, finding.sentence, *finding.details, flush=True)
    found = [finding.property.partition("/")[2] for finding in result.findings]
    return {"found": found, "cases": result.cases, "by": "the whole check"}


def planted_runs(address, breaks):
    """Every seed's check has the aimed cases. So those of the broken property are tried first,
    afresh for each seed, and the whole check is paid for only if they miss."""
    excuses = known.read_all(registry.known_files())
    target = targets.resolve("server", address)
    with open_examiner(registry.contract("server"), target, Options(), excuses) as examiner:
        scope = dataclasses.replace(examiner.scope, named=frozenset([breaks]))
        aimed = list(filter(None, map(examiner.fit, examiner.contract.cases.aimed(scope))))
        for seed in FAULT_SEEDS:
            verdicts = map(examiner.examine, aimed)
            if any(one.property == breaks for verdict in verdicts for one in verdict.faults):
                yield {"found": [breaks], "by": "an aimed case"}
            else:
                yield whole_check(address, seed)


def measure_faults(names):
    launch = registry.bundled("server")["llama-server"].adapter.launch
    # With a cache for each slot, a token takes half the time.
    flags = ("--parallel", "4", "--no-kv-unified", "--cache-ram", "0", "--log-disable")
    server = Launched(dataclasses.replace(launch, command=(*launch.command, *flags)))
    with contextlib.ExitStack() as stack, only_finding():
        stack.callback(server.stop)
        server.start()
        forward = forward_to(server.address)
        for name in names or [*FAULTS, "bare"]:
            if name != "bare":
                with serve(FAULTS[name].in_front_of(forward)) as address:
                    yield name, list(planted_runs(address, FAULTS[name].breaks))
                continue
            runs = []
            with serve(forward) as address:
                for seed in BARE_SEEDS:
                    runs.append(whole_check(address, seed))
                    yield name, runs


def measure_matrix(names):
    for name in names or registry.bundled("server"):
        started = time.monotonic()
        try:
            with mock.patch.object(shrinking, "_SECONDS", 0):
                result = check.run_check("server", name, Options(known=registry.known_files()))
        except Unavailable as error:
            yield name, {"not run": str(error)}
            continue
        print(name, f"{time.monotonic() - started:.0f} s", *result.problems, flush=True)
        for finding in result.findings:
            print(" ", finding.property, finding.kind, finding.sentence, *finding.details)
        yield (
            name,
            {
                "version": result.version,
                "cases": result.cases,
                "lines": [*result.conclusion, *result.notes],
                "conventions": result.conventions,
                "properties": {p.id.partition("/")[2]: p.status for p in result.properties},
                "known": [one.id for one in result.known if one.excused],
                "stale": [one.id for one in result.known if not one.reproduces],
            },
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("faults", "matrix"))
    parser.add_argument("names", nargs="*", help="only these faults, or these targets")
    args = parser.parse_args()
    measure = measure_faults if args.part == "faults" else measure_matrix
    for name, measured in measure(args.names):
        print(name, measured if args.part == "faults" else "", flush=True)
        results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        results.setdefault(args.part, {})[name] = measured
        RESULTS.write_text(json.dumps(results) + "\n")
        RESULTS.with_suffix(".md").write_text(page(results))


if __name__ == "__main__":
    main()
