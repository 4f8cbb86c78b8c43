"""What a schedule reached."""

from collections import Counter
from collections.abc import Iterator

from maskcheck.contracts.samplers.call.outcome import Admitted, Released, Served, Stepped
from maskcheck.contracts.samplers.case import BatchSamplerCase


def tags(case: BatchSamplerCase, served: Served) -> set[str]:
    calls = served.batch.calls
    admissions = Counter(call.request for call in calls if isinstance(call, Admitted))
    given = Counter(draw.request for draw in served.batch.draws())
    reached = {
        "slot-reused": admissions.total() > case.slots,
        "resumed": admissions.total() > len(admissions),
        "over-256-steps": max(given.values(), default=0) > 256,
        "ended": any(draw.token == case.eos_token for draw in served.batch.draws()),
    }
    return {tag for tag, is_reached in reached.items() if is_reached} | set(_of_steps(served))


def _of_steps(served: Served) -> Iterator[str]:
    case, live = served.batch.case, 0
    before: list[int] = []
    for call in served.batch.calls:
        if not isinstance(call, Stepped):
            live += -1 if isinstance(call, Released) else 1
            continue
        now = call.requests
        staying = set(before) & set(now)
        is_greedy = {case.requests[request].temperature == 0 for request in now}
        reached = {
            "every-slot-full": live == case.slots > 1,
            "sat-out": len(now) < live,
            "reordered": [r for r in before if r in staying] != [r for r in now if r in staying],
            "greedy-beside-random": len(is_greedy) == 2,
            "over-8-rows": len(now) > 8,
            "over-256-rows": len(now) > 256,
        }
        yield from (tag for tag, is_reached in reached.items() if is_reached)
        before = now
