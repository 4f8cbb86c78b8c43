"""Times a target's calls, so that a check can be fitted to its speed."""

import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class Fastest:
    """The least seconds that a call has taken."""

    elapsed: float = math.inf
    working: float = math.inf
    """Without the time in which other processes had the processor. A long call on a busy machine
    never runs undisturbed, and must not get a weaker check for that."""

    @contextlib.contextmanager
    def timing(self) -> Iterator[None]:
        started, started_working = time.perf_counter(), time.process_time()
        yield
        self.elapsed = min(self.elapsed, time.perf_counter() - started)
        self.working = min(self.working, self.elapsed, time.process_time() - started_working)
