"""Faults in the wiring of a server. Each sits in a proxy, in front of any correct server.

A fault is `f(call, forward, memory)`. `memory` is a dict that lasts as long as the proxy.
"""

import copy
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from maskcheck.probe import design
from suites.server.serving import error

_SAMPLING = ("temperature", "top_k", "top_p", "min_p")
_IDS = design.token_ids(design.USUAL_VOCABULARY)


@dataclass(frozen=True)
class Wiring:
    breaks: str
    """The property that must fail."""
    answer: Callable
    report: str = ""
    """The public report that it is modelled on."""

    def in_front_of(self, forward):
        memory = {"lock": threading.Lock(), "running": []}
        return lambda call: self.answer(call, forward, memory) if call.body else forward(call)


FAULTS: dict[str, Wiring] = {}


def fault(breaks, report=""):
    def register(answer):
        FAULTS[answer.__name__.replace("_", "-")] = Wiring(breaks, answer, report)
        return answer

    return register


def alters(name, breaks, parameter, change, report="", when=lambda call: True):
    """A fault that changes one field of a request. A change to None drops it."""

    def answer(call, forward, memory):
        if parameter in call.body and when(call):
            call = call.replace(**{parameter: change(call.body[parameter])})
        return forward(call)

    FAULTS[name] = Wiring(breaks, answer, report)


def drops(name, breaks, parameter, report="", when=lambda call: True):
    alters(name, breaks, parameter, lambda value: None, report, when)


def _streamed(call):
    return call.body.get("stream")


def _text_of(choice):
    """The dict that holds a choice's text, and its key."""
    holder = choice.get("message") or choice.get("delta")
    return (choice, "text") if holder is None else (holder, "content")


def _rewrite_text(response, change):
    for holder, key in map(_text_of, response.choices):
        if holder.get(key):
            holder[key] = change(holder[key])
    return response


def _entries(response):
    scores = (choice.get("logprobs") or {} for choice in response.choices)
    return [entry for one in scores for entry in one.get("content") or []]


# A parameter that does not reach the sampler as it was sent.
drops("frequency-penalty-ignored", "frequency-penalty", "frequency_penalty", "sglang 28179")
drops("presence-penalty-ignored", "presence-penalty", "presence_penalty", "MTPLX 164")
drops("logit-bias-ignored", "logit-bias", "logit_bias", "ollama 15783")
drops("seed-ignored", "seed", "seed")
drops("n-ignored", "n", "n")
alters("top-p-ignored", "top-p", "top_p", lambda p: 1)
alters(
    "top-p-lost-beside-top-k", "together", "top_p", lambda p: 1, when=lambda c: c.body.get("top_k")
)
alters("top-k-one-more", "top-k", "top_k", lambda k: k + 1 if k > 0 else k)
alters("top-k-one-fewer", "top-k", "top_k", lambda k: k - 1 if k > 1 else k)
alters("min-p-halved", "min-p", "min_p", lambda p: p / 2)
alters("temperature-0-taken-for-none", "greedy", "temperature", lambda t: t or 1)
alters("temperature-multiplies", "temperature", "temperature", lambda t: t and 1 / t)
alters("seed-0-taken-for-none", "seed", "seed", lambda seed: seed or None)
alters("seed-is-constant", "seed", "seed", lambda seed: 42)
alters("max-tokens-one-more", "max-tokens", "max_tokens", lambda tokens: tokens + 1)
alters("frequency-penalty-added", "frequency-penalty", "frequency_penalty", lambda f: -f)
alters(
    "logit-bias-on-the-next-id",
    "logit-bias",
    "logit_bias",
    lambda bias: {str(int(token) - 1): amount for token, amount in bias.items()},
)
alters(
    "only-the-first-stop-string",
    "stop",
    "stop",
    lambda stop: stop[:1] if isinstance(stop, list) else stop,
)
drops("logit-bias-lost-in-a-stream", "stream", "logit_bias", when=_streamed)
alters(
    "plain-completions-ignore-top-p", "top-p", "top_p", lambda p: 1, when=lambda call: not call.chat
)
drops(
    "unparsed-grammar-runs-unguided",
    "response-format",
    "response_format",
    "llama.cpp 19051",
    when=lambda call: "anyOf" in str(call.body),
)
drops(
    "grammar-misses-one-path", "response-format", "response_format", "lmdeploy 4551", when=_streamed
)
alters(
    "temperature-lost-under-a-grammar",
    "guided-draws",
    "temperature",
    lambda t: 1,
    when=lambda call: "response_format" in call.body,
)


@fault("distribution")
def hidden_bias(call, forward, memory):
    bias = {str(_IDS[b"d"]): 0.6} | call.body.get("logit_bias", {})
    return forward(call.replace(logit_bias=bias))


@fault("repetition-penalty")
def repetition_penalty_inverted(call, forward, memory):
    names = call.body.keys() & {"repetition_penalty", "repeat_penalty"}
    return forward(call.replace(**{name: 1 / call.body[name] for name in names}))


@fault("presence-penalty")
def presence_penalty_counts_each_time(call, forward, memory):
    amount = call.body.get("frequency_penalty", 0) + call.body.get("presence_penalty", 0)
    return forward(call.replace(frequency_penalty=amount or None, presence_penalty=None))


@fault("together", "lmdeploy 1046")
def penalty_after_the_temperature(call, forward, memory):
    scale = call.body.get("temperature") or 1
    names = call.body.keys() & {"frequency_penalty", "presence_penalty"}
    return forward(call.replace(**{name: call.body[name] * scale for name in names}))


@fault("runs", "vllm 8870")
def seed_crashes(call, forward, memory):
    return None if "seed" in call.body else forward(call)


@fault("runs", "vllm 4795")
def log_probs_need_top_log_probs(call, forward, memory):
    if call.body.get("logprobs") is True and "top_logprobs" not in call.body:
        return error(500, "'NoneType' object cannot be interpreted as an integer")
    return forward(call)


@fault("log-probs", "llama.cpp 3877")
def top_log_probs_keep_as_many_tokens(call, forward, memory):
    count = call.body.get("top_logprobs")
    return forward(call.replace(top_k=count) if count else call)


@fault("n")
def choices_are_copies(call, forward, memory):
    response = forward(call)
    if not response.streamed and (choices := response.choices):
        copies = [choices[0] | {"index": index} for index in range(len(choices))]
        response.events[0]["choices"] = copies
    return response


def _with_min_tokens(call, forward, count, banned):
    """Draws the first tokens with a ban, and the rest without."""
    count = min(count, call.body["max_tokens"])
    if count <= 0 or call.body.get("stream") or call.body.get("n"):
        return forward(call)
    ban = call.body.get("logit_bias", {}) | {str(_IDS[token]): -100 for token in banned}
    first = forward(call.replace(min_tokens=None, max_tokens=count, logit_bias=ban))
    if count == call.body["max_tokens"]:
        return first
    rest = forward(call.replace(min_tokens=None, max_tokens=call.body["max_tokens"] - count))
    (start, key), (end, _) = _text_of(first.choices[0]), _text_of(rest.choices[0])
    end[key] = start[key] + (end[key] or "")
    for name in ("completion_tokens", "total_tokens"):
        rest.events[0]["usage"][name] += count
    return rest


@fault("min-tokens")
def min_tokens_one_short(call, forward, memory):
    return _with_min_tokens(call, forward, call.body.get("min_tokens", 0) - 1, [b"<eos>"])


@fault("min-tokens", "TensorRT-LLM 12358")
def min_tokens_bans_a_wrong_id_too(call, forward, memory):
    return _with_min_tokens(call, forward, call.body.get("min_tokens", 0), [b"<eos>", b"q"])


# Log-probs.
@fault("log-probs")
def log_probs_of_the_token_before(call, forward, memory):
    response = forward(call)
    entries = _entries(response)
    for entry, before in zip(entries[1:], [entry["logprob"] for entry in entries], strict=False):
        entry["logprob"] = before
    return response


@fault("log-probs")
def log_probs_in_half_precision(call, forward, memory):
    response = forward(call)
    for entry in _entries(response):
        fraction, exponent = math.frexp(entry["logprob"])
        entry["logprob"] = math.ldexp(round(fraction * 256), exponent - 8)
    return response


@fault("top-log-probs", "TensorRT-LLM 12623")
def top_log_probs_twice(call, forward, memory):
    response = forward(call)
    for entry in _entries(response):
        entry["top_logprobs"] *= 2
    return response


@fault("top-log-probs")
def top_log_probs_skip_the_best(call, forward, memory):
    count = call.body.get("top_logprobs")
    response = forward(call.replace(top_logprobs=count + 1) if count else call)
    for entry in _entries(response):
        entry["top_logprobs"] = entry["top_logprobs"][1:]
    return response


# One request reaches another.
@fault("after-others")
def logit_bias_stays_for_the_next_request(call, forward, memory):
    left, memory["bias"] = memory.get("bias"), call.body.get("logit_bias")
    return forward(call if "logit_bias" in call.body else call.replace(logit_bias=left))


def _in_a_batch(call, memory, answer):
    """Gives `answer` the first request of the batch that this one joins."""
    with memory["lock"]:
        memory["running"].append(call)
    try:
        # A batch waits to fill. Long requests skip that, to keep the measurement short.
        time.sleep(0.02 if 48 <= call.body["max_tokens"] <= 64 else 0)
        return answer(memory["running"][0])
    finally:
        with memory["lock"]:
            memory["running"] = [other for other in memory["running"] if other is not call]


@fault("beside-others", "vmlx 234")
def batch_uses_its_first_sampler(call, forward, memory):
    def answer(first):
        return forward(call.replace(**{name: first.body.get(name) for name in _SAMPLING}))

    return _in_a_batch(call, memory, answer)


@fault("beside-others", "sarathi-serve 18")
def request_gets_another_row(call, forward, memory):
    def answer(first):
        if first.path != call.path:
            return forward(call)
        return forward(call.replace(**{key: first.body.get(key) for key in ("prompt", "messages")}))

    return _in_a_batch(call, memory, answer)


# Text.
@fault("stop")
def stop_string_must_lie_in_one_token(call, forward, memory):
    stops = call.body.get("stop", [])
    pieces = [piece for script in design.SCRIPTS.values() for piece in script.pieces]
    inside = [
        stop
        for stop in ([stops] if isinstance(stops, str) else stops)
        if any(stop.encode() in piece for piece in pieces)
    ]
    return forward(call.replace(stop=inside or None))


@fault("text")
def split_characters_are_replaced(call, forward, memory):
    return _rewrite_text(forward(call), lambda text: text.replace("\U0001f600", "\ufffd" * 3))


@fault("stream")
def stream_loses_its_last_text(call, forward, memory):
    response = forward(call)
    holders = [(holder, key) for holder, key in map(_text_of, response.choices) if holder.get(key)]
    if response.streamed and holders:
        holder, key = holders[-1]
        holder[key] = ""
    return response


@fault("finish-reason")
def finish_reason_is_always_stop(call, forward, memory):
    response = forward(call)
    for choice in response.choices:
        if choice.get("finish_reason") == "length":
            choice["finish_reason"] = "stop"
    return response


@fault("usage")
def usage_counts_characters(call, forward, memory):
    response = forward(call)
    characters = sum(len(holder.get(key) or "") for holder, key in map(_text_of, response.choices))
    if usage := response.events[-1].get("usage"):
        usage["completion_tokens"] = characters
        usage["total_tokens"] = usage["prompt_tokens"] + characters
    return response


@fault("tool-calls")
def second_tool_call_is_lost(call, forward, memory):
    response = forward(call)
    for holder, _ in map(_text_of, response.choices):
        calls = enumerate(holder.get("tool_calls") or [])
        holder["tool_calls"] = [one for place, one in calls if not one.get("index", place)]
    return response


@fault("stream")
def streamed_arguments_come_twice(call, forward, memory):
    response = forward(call)
    with_calls = [e for e in response.events if "arguments" in str(e) and response.streamed]
    if with_calls:
        response.events.insert(-1, copy.deepcopy(with_calls[-1]))
    return response
