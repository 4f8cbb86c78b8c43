"""The ways in which correct servers differ, and the probes that tell them apart.

Defaults and the penalties' window are numbers, which `survey` measures.
"""

from typing import Any

from maskcheck.contracts.servers.case import Request, ServerCase
from maskcheck.kit import Option
from maskcheck.probe.design import PLAIN

OPTIONS = {
    "temperature": Option(
        ("first", "last"),
        "first: the logits are divided by the temperature before the filters; last: they "
        "are divided after the filters",
    ),
    "order": Option(
        ("sequential", "min-p-first", "joint"),
        "sequential: top-k comes first, then top-p on what is left, and then min-p; "
        "min-p-first: min-p comes before the other two; joint: each filter sees the whole "
        "row",
    ),
    "prompt": Option(
        ("repetition", "every-penalty", "ignored"),
        "repetition: only the repetition penalty counts the prompt's tokens; "
        "every-penalty: all three penalties count them; ignored: none counts them",
    ),
    "repetition": Option(
        ("first", "last"),
        "first: the repetition penalty comes before the frequency and presence penalties; "
        "last: it comes after them",
    ),
    "bias": Option(
        ("first", "last"),
        "first: the logit bias is added before the repetition penalty; last: it is added after it",
    ),
    "log-probs": Option(
        ("raw", "scaled", "processed"),
        "raw: log-probs are those of the model's logits; scaled: they are taken after the "
        "penalties and the temperature; processed: they are taken after the filters too",
    ),
}


def irrelevant(case: ServerCase) -> list[str]:
    """The conventions that make no difference to this case.

    A server may apply a repetition penalty and min-p unasked, so both are taken to be there.
    """
    given = {name for request in case.requests for name in request.given}
    is_random = any(request.temperature for request in case.requests)
    matters = {
        "temperature": is_random and "temperature" in given,
        "order": is_random and "top_p" in given,
        "prompt": "history" in given,
        "repetition": not given.isdisjoint({"frequency_penalty", "presence_penalty"}),
        "bias": "logit_bias" in given,
        "log-probs": "logprobs" in given,
    }
    return [key for key, does_matter in matters.items() if not does_matter]


def _probe(max_tokens: int, rounds: int = 1, **fields: Any) -> ServerCase:
    return ServerCase((Request(PLAIN, max_tokens, **fields),), rounds)


PROBES = (
    _probe(112, 2, temperature=2, top_p=0.6),
    _probe(160, 2, top_k=3, top_p=0.75),
    _probe(160, 2, min_p=0.3, top_p=0.75),
    _probe(2, temperature=0, history="b", presence_penalty=1),
    _probe(2, temperature=0, history="b", repetition_penalty=2),
    _probe(24, temperature=0, repetition_penalty=2, frequency_penalty=0.3),
    _probe(24, temperature=0, frequency_penalty=0.23),
    _probe(4, temperature=0, repetition_penalty=2, logit_bias=(("b", 0.75),)),
    _probe(16, temperature=0.5, top_p=0.7, logprobs=1),
)
