"""Notes on a finding that name the domain key which would leave its case out."""

from collections.abc import Iterator

from maskcheck.cases.keep_mask import FILTERS, PARAMETERS, KeepMaskCase
from maskcheck.cases.logits import Logits
from maskcheck.kit import RUNS, Fault, Scope


def _note(given: str, key: str) -> str:
    return f"It was given {given}. If it does not support that, declare --domain {key}."


def batch_hints(logits: Logits, fault: Fault) -> Iterator[str]:
    """Shrinking removes what does not matter, so what is left may be why the target raised."""
    if fault.property == RUNS.name:
        for holds, given, key in (
            (not logits.rows, "an empty batch", "rows=non-empty"),
            (logits.dtype != "float32", logits.dtype, "dtype=float32"),
            (logits.gap, "strided rows", "layout=contiguous"),
        ):
            if holds:
                yield _note(given, key)


def mask_hints(case: KeepMaskCase, fault: Fault, scope: Scope) -> Iterator[str]:
    yield from batch_hints(case.logits, fault)
    if fault.property in ("ranking", "off", "top-k", "combined", "greedy") and case.underflows:
        yield (
            "Some of these tokens have probability 0 in float32. If the target works on "
            "probabilities and so cannot tell them apart, declare --domain spread=no-underflow."
        )
    if fault.property != RUNS.name:
        return
    forms = [f"{n}=None" for n in FILTERS if n in scope.keywords and getattr(case, n) is None]
    forms += [f"{n} as a tensor" for n in PARAMETERS if isinstance(getattr(case, n), tuple)]
    if forms and scope.domain["params"] == "any":
        yield _note(", ".join(forms), "params=scalar or params=per-row")
    if 0 in case.values("temperature"):
        yield _note("temperature 0", "temperature=positive")
    if any(not 1 <= k <= case.logits.width for k in case.values("top_k")):
        yield _note("a top_k outside 1 to vocab", "top-k=in-range")
