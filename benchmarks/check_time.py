"""What a default check of a plain torch target costs: `python -m benchmarks.check_time`.

Each check is one whole command, imports included. The exit status is 1 if one fails or takes too
long. On a shared machine, `--cpu` holds the CPU time of all its processes to the limit instead,
which is the wall time that one free core would give.
"""

import argparse
import ctypes
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

from maskcheck import registry

TARGETS = {
    "keep-mask": "suites.keep_mask.planted:plain",
    "bitmask-apply": "suites.bitmask_apply.planted:by_shifting",
    "penalties": "suites.penalties.planted:dense",
    "log-probs": "suites.log_probs.planted:log_softmax",
    "entropy": "suites.entropy.planted:log_softmax",
    "sample": "suites.sample.samplers:multinomial",
    "speculative": "suites.speculative.verifiers:token_rule",
    "linear-log-probs": "suites.linear_log_probs.planted:unfused",
    "sharded-keep-mask": "suites.sharded_keep_mask.planted:AllGather",
    "sharded-log-probs": "suites.sharded_log_probs.planted:log_probs_Shards",
    "sharded-entropy": "suites.sharded_entropy.planted:entropy_Shards",
    "sharded-linear-log-probs": "suites.sharded_linear_log_probs.planted:head_Sharded",
}
MOST_SECONDS, MOST_SECONDS_ON_RANKS = 10, 25
PR_SET_CHILD_SUBREAPER = 36


def _cpu_seconds_of_children() -> float:
    """Waits for them all, since only a process that was waited for is counted."""
    with suppress(ChildProcessError):
        while True:
            os.wait()
    times = os.times()
    return times.children_user + times.children_system


def timed(arguments: list[str]) -> tuple[float, float, int]:
    """The wall seconds, the CPU seconds and the exit status of Python with these arguments."""
    cpu_before, started = _cpu_seconds_of_children(), time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True)
    wall = time.perf_counter() - started
    return wall, _cpu_seconds_of_children() - cpu_before, done.returncode


def measure(contract: str) -> tuple[float, float, int]:
    with tempfile.TemporaryDirectory() as report:
        words = ["check", contract, TARGETS[contract], "--device", "cpu", "--report", report]
        return timed(["-m", "maskcheck", *words])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contracts", nargs="*", default=list(TARGETS))
    parser.add_argument("--cpu", action="store_true", help="judge CPU time, and not wall time")
    arguments = parser.parse_args()
    # Linux then hands this process the workers that outlive their parent, so that they count too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)

    print("| contract | wall seconds | CPU seconds | limit | |\n| --- | --- | --- | --- | --- |")
    all_met = True
    for contract in arguments.contracts:
        wall, cpu, status = measure(contract)
        limit = MOST_SECONDS_ON_RANKS if registry.contract(contract).ranked else MOST_SECONDS
        in_time = (cpu if arguments.cpu else wall) <= limit
        verdict = f"exit {status}" if status else "met" if in_time else "too slow"
        print(f"| `{contract}` | {wall:.1f} | {cpu:.1f} | {limit} | {verdict} |", flush=True)
        all_met &= in_time and not status
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
