"""stop-sequence: where a request's output first completes its stop sequence."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from hypothesis import strategies as st

from maskcheck import kit

MOST_TOKENS = 10_000


@dataclass(frozen=True)
class StopCase:
    tokens: tuple[int, ...]
    stop: tuple[int, ...]

    def __post_init__(self) -> None:
        # Case files come from outside, so a case checks itself.
        if not self.stop or len(self.tokens) + len(self.stop) > MOST_TOKENS:
            raise ValueError(f"stop should not be empty, and {MOST_TOKENS} tokens is the limit")


def oracle(case: StopCase) -> int | None:
    """The fewest tokens that end in the stop sequence. Slow, and plainly right."""
    for end in range(len(case.stop), len(case.tokens) + 1):
        if case.tokens[end - len(case.stop) : end] == case.stop:
            return end
    return None


def stages(scope: kit.Scope) -> list[kit.Stage[StopCase]]:
    # With two token ids, near misses and overlaps are common.
    token = st.integers(0, 1)
    tokens = st.lists(token, max_size=12).map(tuple)
    stop = st.lists(token, min_size=1, max_size=4).map(tuple)
    return [kit.Stage("short", st.builds(StopCase, tokens, stop), share=1.0)]


def simpler(case: StopCase) -> Iterator[StopCase]:
    for index in range(len(case.tokens)):
        yield StopCase(case.tokens[:index] + case.tokens[index + 1 :], case.stop)


def call(target: kit.Target, case: StopCase, scope: kit.Scope, device: str) -> int | None:
    end = target(list(case.tokens), list(case.stop))
    return None if end is None else int(end)


def judge(
    case: StopCase, end: int | None, scope: kit.Scope, conventions: Mapping[str, str]
) -> kit.Judgement:
    right = oracle(case)
    name = "goes-on" if right is None else "stops"
    yield kit.Tested(name)
    if end != right:
        yield kit.Fault(name, f"It returned {end}, but the answer is {right}.")


CONTRACT = kit.Contract(
    name="stop-sequence",
    summary="Where a request's output first completes its stop sequence.",
    signature=kit.Signature(("tokens", "stop"), uses_device=False),
    properties=(
        kit.RUNS,
        kit.Property("stops", "It returns the end of the first match."),
        kit.Property("goes-on", "With no match, it returns None."),
    ),
    cases=kit.Cases(
        type=StopCase,
        stages=stages,
        examples=500,
        show=lambda case: [f"tokens {list(case.tokens)}  stop {list(case.stop)}"],
        simpler=simpler,
    ),
    call=call,
    judge=judge,
)
