"""What a json-schema case reached."""

from collections.abc import Mapping

from maskcheck.constraints.verdict.conclusion import TOO_SLOW
from maskcheck.constraints.verdict.evidence import evidence_of
from maskcheck.constraints.verdict.outcome import Outcome
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.kit import Conclusion


def tags_of(case: SchemaCase, outcome: Outcome) -> set[str]:
    """`blocked K` and `passed K` say that a text which breaks the keyword K was, or did."""
    seen = evidence_of(case.schema, outcome)
    tags = {"refused"} if outcome.refusal else {"compiled"}
    tags |= {"out-of-time"} if outcome.ran_out_of_time else set()
    tags |= {"finished valid"} if seen.has_valid_text else set()
    tags |= {f"blocked {place.keyword}" for place in seen.stopped}
    tags |= {f"passed {place.keyword}" for place in seen.passed}
    return tags | {f"refused {place.keyword}" for place in seen.refused}


def count_refusals(reached: Mapping[str, int]) -> Conclusion:
    """For generated schemas."""
    refused = reached.get("refused", 0)
    count = f"refused: {refused} of {refused + reached.get('compiled', 0)} schemas"
    return Conclusion((count,), (TOO_SLOW,) if "out-of-time" in reached else ())
