"""batch-sampler: each request of a changing batch is sampled by its own parameters and history."""

from maskcheck.contracts.samplers import conventions
from maskcheck.contracts.samplers.aimed import aimed_cases
from maskcheck.contracts.samplers.axes import AXES
from maskcheck.contracts.samplers.call.outcome import Served
from maskcheck.contracts.samplers.call.protocol import PROTOCOL, build_any
from maskcheck.contracts.samplers.call.serving import serve
from maskcheck.contracts.samplers.case import KEYWORDS, BatchSamplerCase
from maskcheck.contracts.samplers.judge.schedule import judge
from maskcheck.contracts.samplers.judge.timeline import TimelinePicture
from maskcheck.contracts.samplers.shrink import simpler
from maskcheck.contracts.samplers.strategy import stages
from maskcheck.contracts.samplers.tags import tags
from maskcheck.kit import (
    RUNS,
    Cases,
    Contract,
    Conventions,
    Methods,
    Property,
    Signature,
    impact,
)


def _ban(name: str, summary: str, keyword: str, if_untested: str = "") -> Property:
    return Property(
        name, summary, needs=(keyword,), impact=impact.FORBIDDEN_TOKEN, if_untested=if_untested
    )


BATCH_SAMPLER: Contract[BatchSamplerCase, Served] = Contract(
    name="batch-sampler",
    summary="Each request of a changing batch is sampled by its own parameters and history.",
    signature=Signature(
        ("vocab_size", "slots", "eos_token"),
        ("tokens", "device", *KEYWORDS),
        builds_object=True,
        methods=Methods(
            positional={
                "admit": ("request", "prompt_tokens", "output_tokens"),
                "step": ("requests", "logits"),
                "release": ("request",),
            },
            with_keywords="admit",
            keywords=KEYWORDS,
            build=build_any,
            protocol=PROTOCOL,
        ),
    ),
    properties=(
        RUNS,
        Property("output", "A step gives one token of the vocabulary for each request."),
        _ban("allowed-ids", "A token is among its request's allowed ids.", "allowed_token_ids"),
        _ban("bad-words", "No token ends one of its request's bad words.", "bad_words"),
        _ban("min-tokens", "A request does not end before its min_tokens.", "min_tokens"),
        _ban(
            "grammar",
            "A token is one that its request's grammar allows next.",
            "grammar",
            if_untested="no case exercised it; it needs a factory that takes tokens",
        ),
        Property(
            "greedy",
            "At temperature 0, the token is the best one after the request's bans and penalties.",
            needs=("temperature",),
        ),
        Property(
            "support",
            "A drawn token is one that the request's own filters keep.",
            impact=impact.FORBIDDEN_TOKEN,
        ),
        Property("frequencies", "A request draws its likeliest token as often as it should."),
        Property(
            "seeded",
            "A seeded request gives the same tokens in any company.",
            needs=("seed",),
            impact=impact.UNSTABLE,
        ),
        Property(
            "preemption",
            "A seeded request gives the same tokens whether or not it is preempted.",
            needs=("seed",),
            impact=impact.UNSTABLE,
        ),
        Property("independent", "Draws are independent across steps, seeds and unseeded requests."),
        Property(
            "logprobs",
            "A request gets the log-probs that it asked for, and they are those of its own row.",
            needs=("logprobs", "logprob_token_ids"),
        ),
    ),
    cases=Cases(
        type=BatchSamplerCase,
        stages=stages,
        examples=100,
        show=BatchSamplerCase.show,
        aimed=aimed_cases,
        simpler=simpler,
        cost=lambda case: case.cost,
    ),
    call=serve,
    judge=judge,
    tags=tags,
    pictures=(TimelinePicture,),
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES, conventions.irrelevant),
    domain=AXES.domain(),
    position=85,
)
