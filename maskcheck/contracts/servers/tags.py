"""What a case reached, and what the check as a whole left out."""

from collections.abc import Iterator, Mapping

from maskcheck.contracts.servers.call import Outcome
from maskcheck.contracts.servers.case import Request, ServerCase
from maskcheck.contracts.servers.own.call import Recited
from maskcheck.contracts.servers.reply import Refusal
from maskcheck.kit import Conclusion
from maskcheck.oracle.ending import ending_of
from maskcheck.probe import design

_REFUSED = "refused"
_NEVER_THE_CAUSE = {"letter", "max_tokens", "endpoint", "history"}


def tags(case: ServerCase, outcome: Outcome) -> Iterator[str]:
    if isinstance(outcome, Recited):
        return
    if len(case.requests) > 1:
        yield "at-once" if case.at_once else "in-turn"
    if any(map(_stops_before_a_split_character, case.requests)):
        yield "stop-before-split-character"
    for trial in outcome:
        for sending in filter(None, (trial.alone, trial.streamed)):
            request = sending.request
            fields = request.given.keys() - _NEVER_THE_CAUSE
            if any(isinstance(reply, Refusal) for reply in sending.replies):
                yield _REFUSED
                # Only a request with one field of note tells which was refused.
                suspects = fields - {"temperature"} or fields
                yield from (f"{_REFUSED}:{name}" for name in suspects if len(suspects) == 1)
            else:
                yield from (request.endpoint, *fields)


def _stops_before_a_split_character(request: Request) -> bool:
    """The token that completes a stop string ends in the first bytes of a character."""
    if not request.stop:
        return False
    pieces = design.SCRIPTS[request.letter].pieces
    ending = ending_of(pieces, request.stop, request.max_tokens)
    so_far = b"".join(pieces[: ending.tokens]).decode(errors="replace")
    return "stop" in ending.reasons and so_far.endswith("\N{REPLACEMENT CHARACTER}")


def conclude(reached: Mapping[str, int]) -> Conclusion:
    if _REFUSED not in reached:
        return Conclusion()
    names = sorted(tag.partition(":")[2] for tag in reached if tag.startswith(f"{_REFUSED}:"))
    examples = f", such as some with {', '.join(names)}" if names else ""
    return Conclusion((f"cases that it refused: {reached[_REFUSED]}{examples}",))
