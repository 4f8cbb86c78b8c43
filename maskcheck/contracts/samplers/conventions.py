"""The orders in which correct samplers run their stages, and the probes that tell them apart."""

from collections.abc import Mapping
from typing import Any

from maskcheck.contracts.samplers.case import Admit, BatchSamplerCase, Operation, Request, Step
from maskcheck.kit import Option
from maskcheck.oracle import keep_mask, next_token, penalties

OPTIONS = {
    "prompt": Option(
        ("counted", "ignored"),
        "counted: the repetition penalty applies to the prompt's tokens too; ignored: it "
        "applies only to those of the output",
    ),
    "penalties": Option(
        ("repetition-first", "repetition-last"),
        "repetition-first: the repetition penalty comes before the frequency and presence "
        "penalties; repetition-last: it comes after them",
    ),
    "bias": Option(
        ("first", "last"),
        "first: the logit bias is added before the repetition penalty; last: it is added after it",
    ),
    "bad-words": Option(
        ("output", "history"),
        "output: a bad word counts only if it lies wholly in the output; history: it may "
        "start in the prompt",
    ),
    "temperature": Option(
        ("first", "last"),
        "first: the logits are divided by the temperature before the filters; last: they "
        "are divided after the filters",
    ),
    "filters": Option(
        ("sequential", "min-p-first", "joint"),
        "sequential: top-k comes first, then top-p on what is left, and then min-p; "
        "min-p-first: min-p comes before the other two; joint: each filter sees the whole "
        "row",
    ),
    "logprobs": Option(
        ("raw", "penalised", "scaled", "filtered"),
        "raw: log-probs are those of the logits as given; penalised: they are taken after "
        "the bans, penalties and bias; scaled: they are taken after the temperature too; "
        "filtered: they are taken after the filters too",
    ),
}


def for_oracle(conventions: Mapping[str, str]) -> next_token.Conventions:
    return next_token.Conventions(
        penalties.Conventions(
            prompt_counts=conventions["prompt"] == "counted",
            repetition_first=conventions["penalties"] == "repetition-first",
            bias_first=conventions["bias"] == "first",
        ),
        keep_mask.Conventions(order=conventions["filters"], temperature=conventions["temperature"]),
        log_probs=conventions["logprobs"],
    )


def irrelevant(case: BatchSamplerCase) -> list[str]:
    """The conventions that make no difference to this case."""

    def meets(keyword: str, *others: str) -> bool:
        return any(keyword in one.used and set(others) & set(one.used) for one in case.requests)

    matters = {
        "prompt": "repetition_penalty" in case.used,
        "penalties": meets("repetition_penalty", "frequency_penalty", "presence_penalty"),
        "bias": meets("repetition_penalty", "logit_bias"),
        "bad-words": "bad_words" in case.used,
        "temperature": meets("temperature", "top_p", "min_p"),
        "filters": meets("top_p", "top_k", "min_p"),
        "logprobs": any(request.wants_log_probs for request in case.requests),
    }
    return [key for key, does_matter in matters.items() if not does_matter]


def _probe(*logits: float, copies: int = 1, steps: int = 1, **fields: Any) -> BatchSamplerCase:
    """The two tokens after those with a logit are the usual prompt, and the eos token."""
    count, ids = len(logits), tuple(range(copies))
    request = Request((logits,), **{"prompt_tokens": (count,), **fields})
    operations: tuple[Operation, ...] = (*map(Admit, ids), Step(ids, steps))
    columns = tuple(range(count))
    return BatchSamplerCase(count + 2, copies, count + 1, columns, (request,) * copies, operations)


def _repeated(*logits: float, **fields: Any) -> BatchSamplerCase:
    return _probe(*logits, temperature=0.0, repetition_penalty=2.0, **fields)


def _drawn(*logits: float, **fields: Any) -> BatchSamplerCase:
    """One order keeps one token, and another two. In 64 draws, either shows against the other."""
    return _probe(*logits, copies=8, steps=8, **fields)


# Each uses as few keywords as it can, since a target is not given a probe that needs one it lacks.
_SEEN_BY_LOG_PROBS: tuple[dict[str, Any], ...] = (
    {"temperature": 2.0},
    {"top_k": 1},
    {"top_p": 0.5},
    {"min_p": 0.5},
    {"logit_bias": ((0, 1.0),)},
    {"allowed_token_ids": (0,)},
    {"output_tokens": (0,), "repetition_penalty": 2.0},
    {"output_tokens": (0,), "frequency_penalty": 0.5},
)
PROBES = (
    _repeated(4.0, 3.0, prompt_tokens=(0,)),
    _repeated(4.0, 1.25, output_tokens=(0,), frequency_penalty=1.0),
    _repeated(4.0, 1.25, output_tokens=(0,), presence_penalty=1.0),
    _repeated(4.0, 3.5, output_tokens=(0,), logit_bias=((0, 2.0),)),
    _probe(0.0, 1.0, temperature=0.0, prompt_tokens=(0,), bad_words=((0, 1),)),
    *(_probe(1.0, 0.0, logprobs=0, **fields) for fields in _SEEN_BY_LOG_PROBS),
    _drawn(0.0, -0.25, -0.75, -1.5, top_k=2, top_p=0.46875),
    _drawn(0.0, -0.375, -1.5, -1.75, top_p=0.5625, min_p=0.375),
    _drawn(0.0, -0.5, temperature=2.0, top_p=0.59375),
    _drawn(0.0, -0.5, temperature=2.0, min_p=0.6875),
)
