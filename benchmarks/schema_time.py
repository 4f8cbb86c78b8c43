"""How long the answer about a typical schema takes: `python -m benchmarks.schema_time`.

Each is one whole command, start-up included. Beside it is the time that Python takes only to import
torch and the engine, which no check can go below. The exit status is 1 if one is too slow.
"""

import ctypes
import json
import sys
import tempfile

from benchmarks.check_time import PR_SET_CHILD_SUBREAPER, timed
from suites.json_schema.applications import SCHEMAS

ENGINES = ("xgrammar", "llguidance")
# Flat and open; nested, with references; and one with a keyword that needs a rewrite.
TYPICAL = ("Person", "Invoice", "Ticket")
MOST_SECONDS = 5


def answer(engine: str, name: str) -> tuple[float, float, int]:
    with tempfile.TemporaryDirectory() as report:
        schema = ["--schema", json.dumps(SCHEMAS[name]), "--report", report]
        return timed(["-m", "maskcheck", "check", "json-schema", engine, *schema])


def main() -> int:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)  # So that the workers' time counts too.
    print("| engine | schema | exit status | wall seconds | CPU seconds | times the import |")
    print("| --- | --- | --- | --- | --- | --- |")
    slowest = 0.0
    for engine in ENGINES:
        floor, _, _ = timed(["-c", f"import os, torch, {engine}; os._exit(0)"])
        for name in TYPICAL:
            wall, cpu, status = answer(engine, name)
            row = (engine, name, status, f"{wall:.1f}", f"{cpu:.1f}", f"{wall / floor:.1f}")
            print(f"| {' | '.join(map(str, row))} |", flush=True)
            slowest = max(slowest, wall)
    return 0 if slowest <= MOST_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
