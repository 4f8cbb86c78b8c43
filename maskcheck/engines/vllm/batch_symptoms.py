"""The symptoms of the known faults of `InputBatch`."""

from collections.abc import Container

from maskcheck.kit import Fault
from maskcheck.strategies import BatchSamplerCase, Released, Served, Stepped


class _Masks:
    """Follows the rows of the mask of allowed ids, as `InputBatch` treats them."""

    def __init__(self, case: BatchSamplerCase, *, condense_clears: bool) -> None:
        self._own = [request.allowed_token_ids for request in case.requests]
        self._condense_clears = condense_clears
        self._rows: list[int | None] = [None] * case.slots
        self._masks: list[tuple[int, ...]] = [()] * case.slots

    def remove(self, requests: Container[int | None]) -> None:
        for row, request in enumerate(self._rows):
            if request is not None and request in requests:
                self._rows[row], self._masks[row] = None, ()

    def wrongly_masked(self, requests: list[int]) -> set[int]:
        """Takes a step."""
        rows, masks = self._rows, self._masks
        self.remove(set(rows).difference(requests))
        for request in requests:
            if request not in rows:
                row = rows.index(None)
                rows[row], masks[row] = request, self._own[request] or masks[row]
        for last in reversed(range(len(requests), len(rows))):
            if rows[last] is not None:
                gap = rows.index(None)
                rows[gap], rows[last], masks[gap] = rows[last], None, masks[last]
                masks[last] = () if self._condense_clears else masks[last]
        for row, request in enumerate(requests):
            other = rows.index(request)
            rows[row], rows[other], masks[row] = request, rows[row], masks[other]
        if not any(self._own[request] for request in requests):  # No mask is applied.
            return set()
        return {one for row, one in enumerate(requests) if masks[row] != self._own[one]}


def _has_a_wrong_mask(served: Served | None, fault: Fault, *, condense_clears: bool) -> bool:
    """Whether the request is under a wrong mask in the step of the fault. A test of frequency
    counts all the draws up to there, of all the requests that are alike."""
    if served is None or fault.row is None:
        return False
    case, draw = served.batch.case, list(served.batch.draws())[fault.row]
    masks = _Masks(case, condense_clears=condense_clears)
    now, ever = set[int](), set[int]()
    for call in served.batch.calls[: draw.call + 1]:
        if isinstance(call, Stepped):
            now = masks.wrongly_masked(call.requests)
            ever |= now
        elif isinstance(call, Released):
            masks.remove([call.request])
    if fault.property == "frequencies":
        return any(case.requests[one] == case.requests[draw.request] for one in ever)
    return draw.request in now


def _swap_lost_a_mask(case: BatchSamplerCase, served: Served | None, fault: Fault) -> bool:
    return _has_a_wrong_mask(served, fault, condense_clears=True)


def _condense_left_a_mask(case: BatchSamplerCase, served: Served | None, fault: Fault) -> bool:
    is_wrong = _has_a_wrong_mask(served, fault, condense_clears=False)
    return is_wrong and not _swap_lost_a_mask(case, served, fault)


def _top_list_beside_asked_ids(case: BatchSamplerCase, served: Served | None, fault: Fault) -> bool:
    if served is None or fault.row is None:
        return False
    draw = list(served.batch.draws())[fault.row]
    batch = [case.requests[one.request] for one in served.batch.draws() if one.call == draw.call]
    return bool(batch[draw.row].logprobs) and any(one.logprob_token_ids for one in batch)


SYMPTOMS = {
    "vllm-swap-loses-allowed-ids": _swap_lost_a_mask,
    "vllm-condense-leaves-allowed-ids": _condense_left_a_mask,
    "vllm-asked-ids-replace-top-logprobs": _top_list_beside_asked_ids,
}
