"""server: an OpenAI-style endpoint, checked against a model whose logits are known."""

import functools
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from maskcheck.constraints.grammar_file import GRAMMAR_HELP, as_text
from maskcheck.constraints.schema_file import schema_source
from maskcheck.contracts.servers import conventions
from maskcheck.contracts.servers.aimed import aimed_cases
from maskcheck.contracts.servers.axes import AXES
from maskcheck.contracts.servers.call import Outcome, call
from maskcheck.contracts.servers.case import TOOLS, ServerCase
from maskcheck.contracts.servers.judge import judge
from maskcheck.contracts.servers.own import inputs as own
from maskcheck.contracts.servers.own.judge import COMPLETE, SOUND
from maskcheck.contracts.servers.shrink import simpler
from maskcheck.contracts.servers.strategy import KEYWORDS, stages
from maskcheck.contracts.servers.tags import conclude, tags
from maskcheck.errors import needs_extra
from maskcheck.kit import (
    RUNS,
    Cases,
    Connection,
    Contract,
    Conventions,
    Impact,
    Inputs,
    Launch,
    Property,
    Signature,
    impact,
)
from maskcheck.kit.frequencies import FrequencyPicture


def _connect(
    place: str | Launch, inputs: Mapping[str, str], seconds: float
) -> AbstractContextManager[Connection]:
    with needs_extra("server"):
        from maskcheck.contracts.servers.connect import connect
    return connect(
        place,
        seconds,
        model=inputs.get("model"),
        key_variable=inputs.get("api_key_env"),
        echo=own.asks_for_a_recital(inputs),
    )


def _extension(name: str, summary: str) -> Property:
    return Property(name, summary, needs=(name.replace("-", "_"),))


_CASES = Cases(
    type=ServerCase,
    stages=stages,
    examples=80,
    show=ServerCase.show,
    aimed=aimed_cases,
    shipped=Path(__file__).with_name("corpus") / "server",
    simpler=simpler,
    cost=lambda case: case.cost,
    conclude=conclude,
)
_NEEDS_AN_INPUT = "they are for --schema, --grammar, --regex and --choices"

SERVER: Contract[ServerCase, Outcome] = Contract(
    name="server",
    summary="A running OpenAI-style server, on a model whose logits are known.",
    signature=Signature((), tuple(sorted(KEYWORDS)), uses_device=False),
    connect=_connect,
    inputs=Inputs(
        ("model", "api_key_env", *own.NAMES),
        functools.partial(own.cases_from, _CASES),
        for_connect=("model", "api_key_env"),
        from_python={"schema": schema_source, "grammar": as_text, "choices": as_text},
        help={
            "schema": ("FILE", "check this JSON schema, or those in this request or tool list"),
            **GRAMMAR_HELP,
            "model": ("NAME", "the probe's name, on a server that has several models"),
            "api_key_env": ("VARIABLE", "send the server the key that this variable holds"),
        },
    ),
    properties=(
        RUNS,
        Property("distribution", "With no parameter, tokens come as often as the softmax says."),
        Property("greedy", "At temperature 0, the token is the likeliest."),
        Property("temperature", "The logits are divided by the temperature."),
        _extension("top-k", "Tokens are drawn from the k likeliest."),
        Property("top-p", "Tokens are drawn from the fewest whose probability reaches p."),
        _extension("min-p", "Tokens are drawn from those at least min_p as likely as the best."),
        _extension("repetition-penalty", "A seen token's logit is divided or multiplied, once."),
        Property("frequency-penalty", "The penalty is subtracted for each time a token was seen."),
        Property("presence-penalty", "The penalty is subtracted once if a token was seen."),
        Property("logit-bias", "A token's bias is added to its logit."),
        _extension("min-tokens", "The end token, and no other, is held back for that long."),
        Property("together", "Several parameters apply in one order, the same for every request."),
        Property("seed", "One seed gives one answer, 0 too. Other seeds, or none, give others."),
        Property("n", "That many choices come, and they are independent."),
        Property("max-tokens", "An answer that nothing else ends has exactly that many tokens."),
        Property("log-probs", "Each drawn token has its own log-prob, and asking changes no draw."),
        Property("top-log-probs", "The likeliest tokens are listed once each, with their values."),
        Property("after-others", "A request does not depend on those before it."),
        Property("beside-others", "A request does not depend on those that run with it."),
        Property("stop", "The answer ends before the first stop string, across tokens too."),
        Property("text", "The text is the model's, also where a character is split over tokens."),
        Property("stream", "A stream adds up to the plain answer."),
        Property("finish-reason", "The finish reason says what ended the answer."),
        Property("usage", "The counts are those of the prompt, and of every choice."),
        Property("tool-calls", "A tool call comes whole, wherever tokens cut it.", needs=(TOOLS,)),
        Property("response-format", "A finished answer satisfies its schema.", needs=("chat",)),
        Property(
            "guided-draws",
            "Under a grammar, the parameters apply to the tokens that it allows.",
            needs=("chat",),
        ),
        Property(
            SOUND,
            "No text that breaks your own schema or grammar can finish.",
            impact=Impact("the output may break your constraint", 4),
            if_untested=_NEEDS_AN_INPUT,
        ),
        Property(
            COMPLETE,
            "A text that your own schema or grammar allows, in its usual spelling, can finish.",
            impact=impact.VALID_TOKEN_LOST,
            if_untested=_NEEDS_AN_INPUT,
        ),
    ),
    cases=_CASES,
    call=call,
    judge=judge,
    tags=tags,
    pictures=(FrequencyPicture,),
    conventions=Conventions(conventions.OPTIONS, conventions.PROBES, conventions.irrelevant),
    domain=AXES.domain(),
    position=200,
)
