"""The ways in which correct engines differ, and the probes that tell them apart."""

from collections.abc import Mapping
from typing import Any

from maskcheck.batch.logits import Logits
from maskcheck.contracts.penalties.case import PenaltiesCase, Request
from maskcheck.kit import Option
from maskcheck.oracle import penalties as oracle

OPTIONS = {
    "prompt": Option(
        ("counted", "ignored"),
        "counted: the repetition penalty applies to the prompt's tokens too; ignored: it "
        "applies only to those of the output",
    ),
    "order": Option(
        ("repetition-first", "repetition-last"),
        "repetition-first: the repetition penalty comes before the frequency and presence "
        "penalties; repetition-last: it comes after them",
    ),
    "bias": Option(
        ("first", "last"),
        "first: the logit bias is added before the repetition penalty; last: it is added after it",
    ),
}


def for_oracle(conventions: Mapping[str, str]) -> oracle.Conventions:
    return oracle.Conventions(
        prompt_counts=conventions["prompt"] == "counted",
        repetition_first=conventions["order"] == "repetition-first",
        bias_first=conventions["bias"] == "first",
    )


def irrelevant(case: PenaltiesCase) -> list[str]:
    """The conventions that make no difference to this case."""
    if not case.uses("repetition_penalty"):
        return list(OPTIONS)
    matters = {
        "prompt": case.uses("prompt_tokens"),
        "order": case.uses("frequency_penalty") or case.uses("presence_penalty"),
        "bias": case.uses("logit_bias"),
    }
    return [key for key, does_matter in matters.items() if not does_matter]


def _probe(**fields: Any) -> PenaltiesCase:
    return PenaltiesCase(Logits(2, ((4.0, 1.0),)), (Request(repetition_penalty=2.0, **fields),))


# Each uses as few keywords as it can, since a target is not given a probe that needs one it lacks.
PROBES = (
    _probe(prompt_tokens=(0,)),
    _probe(output_tokens=(0,), frequency_penalty=1.0),
    _probe(output_tokens=(0,), presence_penalty=1.0),
    _probe(output_tokens=(0,), logit_bias=((0, 2.0),)),
    _probe(prompt_tokens=(0,), logit_bias=((0, 2.0),)),
)
