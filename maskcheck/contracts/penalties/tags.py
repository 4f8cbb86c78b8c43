"""What a penalties case reached. Reports count these."""

from maskcheck.contracts.penalties.call import Answer
from maskcheck.contracts.penalties.case import PenaltiesCase, Run, length


def tags(case: PenaltiesCase, answer: Answer) -> list[str]:
    requests = set(case.requests)
    lengths = {length(request.history) for request in requests}
    repeats = [
        piece.length
        for request in requests
        for piece in request.output_tokens
        if isinstance(piece, Run) and piece.step == 0
    ]
    reached = {
        "empty-history": 0 in lengths,
        "ragged": len(lengths) > 1,
        "history-past-4096": max(lengths, default=0) > 4096,
        "count-past-255": max(repeats, default=0) > 255,
        "count-past-65535": max(repeats, default=0) > 65_535,
        "half-precision": case.logits.dtype != "float32",
    }
    return case.logits.tags() + [tag for tag, was_reached in reached.items() if was_reached]
