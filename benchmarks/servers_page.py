"""reports/servers.md, from the results of benchmarks/servers.py."""

from collections import Counter

from maskcheck import registry
from suites.server.faults import FAULTS

_MARKS = {"pass": "pass", "known": "**fault**", "fail": "**new fault**", "not-run": "not run"}


def page(results):
    lines = ["# Servers", "", "`python -m benchmarks.servers` writes this page. It ran on a CPU."]
    lines += _matrix(results.get("matrix", {}))
    lines += _faults(results.get("faults", {}))
    return "\n".join(lines) + "\n"


def _table(head, rows):
    return ["", *(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))]


def _matrix(matrix):
    ran = {name: one for name, one in sorted(matrix.items()) if "properties" in one}
    server = registry.contract("server")
    rows = [
        [f"`{claim.name}`", *(_MARKS[one["properties"][claim.name]] for one in ran.values())]
        for claim in server.properties
    ]
    lines = ["", "## Servers, launch modes and parameters", ""]
    lines.append(
        "Each column is one default check at seed 0. Every fault is a "
        "[known finding](../docs/findings/index.md). A property is not run where the server "
        "refuses or ignores what it needs."
    )
    lines += _table(["property", *ran], rows)
    for name, one in ran.items():
        every = server.conventions.options
        settled = [
            f"{key}={' or '.join(values)}"
            for key, values in one["conventions"].items()
            if len(values) < len(every[key].values)
        ]
        facts = [*one["lines"], f"conventions: {', '.join(settled) or 'none settled'}"]
        facts.append(f"known findings: {', '.join(one['known']) or 'none'}")
        lines += ["", f"### {name}", "", f"{one['version']}, {one['cases']} cases.", ""]
        lines += [f"- {fact}" for fact in facts]
    if absent := sorted(matrix.keys() - ran.keys()):
        lines += [
            "",
            "### Not run",
            "",
            *(f"- {name}: {matrix[name]['not run']}" for name in absent),
        ]
    if unmeasured := sorted(registry.bundled("server").keys() - matrix.keys()):
        lines += ["", f"Not measured: {', '.join(unmeasured)}."]
    return lines


def _faults(measured):
    runs = {name: measured[name] for name in FAULTS if name in measured}
    always = sum(all(run["found"] for run in its) for its in runs.values())
    lines = ["", "## Planted faults", ""]
    lines.append(
        f"Each fault is model-written, and sits in a proxy in front of llama-server. {always} of "
        f"{len(runs)} were caught on every seed. The shipped cases are off, and "
        "llama-server's own findings are excused. Each seed first runs the aimed cases of the "
        "broken property, which are a part of every default check, and the whole check only if "
        "they miss."
    )
    if bare := measured.get("bare"):
        alarms = sum(bool(run["found"]) for run in bare)
        cases = sum(run["cases"] for run in bare)
        lines[-1] += (
            f" The proxy with no fault gave a finding in {alarms} of {len(bare)} whole checks, "
            f"each on its own seed, with {cases:,} cases in all."
        )
    rows = []
    for name, its in runs.items():
        caught = [run for run in its if run["found"]]
        first = Counter(run["found"][0] for run in caught)
        by = Counter(run["by"] for run in caught)
        seeds = f"{len(caught)} of {len(its)}"
        rows.append([name, FAULTS[name].report, seeds, ", ".join(first), ", ".join(by)])
    head = ["fault", "modelled on", "caught", "property", "by"]
    return lines + _table(head, rows)
