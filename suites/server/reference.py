"""A small correct server that holds the probe. It shares no code with the oracle or the judge."""

import codecs
import itertools
import json
import math
import random
import re
from collections import Counter
from dataclasses import dataclass, field

import jsonschema

from maskcheck.probe import design
from suites.server.serving import Response, error

_VALUES = (True, "ab", 3, 0.5, 12, [1, 2, 3], ["a", "b"], {"y": 1}, None, 'a"\u00e9\\')
"""Each schema that a case has allows one of these."""


@dataclass
class Reference:
    """Its fields are the ways in which correct servers differ."""

    defaults: dict = field(default_factory=dict)
    ignores: tuple = ()
    refuses: tuple = ()
    temperature_first: bool = True
    min_p_first: bool = False
    window: int = 10**6
    prompt_counts: tuple = ("repetition",)
    log_probs: str = "raw"
    vocabulary: int = design.USUAL_VOCABULARY
    base: str = "/v1"

    def __call__(self, call):
        path = call.path.removeprefix(self.base)
        if not call.path.startswith(self.base) or not re.fullmatch(
            "/models|(/chat)?/completions", path
        ):
            return error(404)
        if path == "/models":
            return Response([{"data": [{"id": "probe"}]}])
        if refused := call.body.keys() & self.refuses:
            return error(400, f"unknown fields: {refused}")
        body = self.defaults | {k: v for k, v in call.body.items() if k not in self.ignores}
        prompt = body["messages"][0]["content"] if call.chat else body["prompt"]
        rng = random.Random(body.get("seed"))
        made = [self._generate(prompt, body, rng) for _ in range(body.get("n", 1))]
        count = sum(tokens for _, _, tokens in made)
        usage = {
            "prompt_tokens": len(prompt),
            "completion_tokens": count,
            "total_tokens": len(prompt) + count,
        }
        return _respond(call, body, made, usage)

    def _generate(self, prompt, body, rng):
        """The pieces of one choice, each with its log-probs; its finish reason; its tokens."""
        letter = prompt[-1]
        if letter == design.IDENTITY:
            return [(design.identity(self.vocabulary), None)], "stop", 1
        if letter in design.SCRIPTS:
            return _recite(design.SCRIPTS[letter], body)
        if "response_format" not in body:
            return self._draw(prompt, body, rng, body["max_tokens"])
        schema = body["response_format"].get("json_schema", {}).get("schema", {})
        if letter == design.GUIDED:
            pattern = schema["properties"]["x"]["pattern"]
            allowed, count = re.fullmatch(r"\^\[(\w+)]\{(\d+)}\$", pattern).groups()
            pieces, _, _ = self._draw(prompt, body, rng, int(count), allowed)
            value = "".join(text for text, _ in pieces)
        else:
            validator = jsonschema.Draft202012Validator(schema)
            value = next(value for value in _VALUES if validator.is_valid({"x": value}))
        text = json.dumps({"x": value}, separators=(",", ":"))
        return [(character, None) for character in text], "stop", len(text)

    def _draw(self, prompt, body, rng, count, allowed=None):
        ids = design.token_ids(self.vocabulary)
        penalties = ("repetition_penalty", "frequency_penalty", "presence_penalty")
        changing = prompt[-1] in (design.CHAIN, design.ENDING) or body.keys() & penalties
        pieces, output = [], []
        for step in range(count):
            if changing or not step:
                raw = design.ROWS.get(prompt[-1]) or design.CHAIN_ROWS[[*prompt, *output][-1]]
                bias = body.get("logit_bias", {})
                logits = {
                    token: logit + bias.get(str(ids[token.encode()]), 0)
                    for token, logit in raw.items()
                    if allowed is None or token in allowed
                    if token != design.END or step >= body.get("min_tokens", 0)
                }
                self._penalise(logits, prompt, output, body)
                kept = self._filter(logits, body)
                tokens, cumulative = list(kept), list(itertools.accumulate(kept.values()))
                scored = {
                    "raw": _softmax(raw, 1),
                    "scaled": _softmax(logits, body.get("temperature", 1) or 1),
                    "processed": {token: kept[token] / cumulative[-1] for token in kept},
                }[self.log_probs]
            (token,) = rng.choices(tokens, cum_weights=cumulative)
            if token == design.END:
                return pieces, "stop", step + 1
            output.append(token)
            pieces.append((token, scored))
        return pieces, "length", count

    def _penalise(self, logits, prompt, output, body):
        recent_output = Counter(output[-self.window :])
        recent = Counter([*prompt, *output][-self.window :])
        for token in logits.keys() & recent.keys():
            if (recent if "repetition" in self.prompt_counts else recent_output)[token]:
                penalty = body.get("repetition_penalty", 1)
                logits[token] *= 1 / penalty if logits[token] > 0 else penalty
            if times := (recent if "frequency" in self.prompt_counts else recent_output)[token]:
                logits[token] -= times * body.get("frequency_penalty", 0)
                logits[token] -= body.get("presence_penalty", 0)

    def _filter(self, logits, body):
        """The weight of each token that is kept."""
        temperature = body.get("temperature", 1)
        ranked = sorted(logits, key=logits.get, reverse=True)
        if temperature == 0:
            return {ranked[0]: 1.0}
        seen = _softmax(logits, temperature if self.temperature_first else 1)
        likely = [
            token for token in ranked if seen[token] >= body.get("min_p", 0) * seen[ranked[0]]
        ]
        kept = (likely if self.min_p_first else ranked)[: max(body.get("top_k", 0), 0) or None]
        needed = body.get("top_p", 1) * sum(seen[token] for token in kept)
        reached = itertools.accumulate(seen[token] for token in kept)
        kept = kept[: 1 + sum(mass < needed for mass in reached)][: len(likely)]
        weights = _softmax(logits, temperature)
        return {token: weights[token] for token in kept}


def _softmax(logits, temperature):
    top = max(logits.values())
    weights = {token: math.exp((logit - top) / temperature) for token, logit in logits.items()}
    total = sum(weights.values())
    return {token: weight / total for token, weight in weights.items()}


def _recite(script, body):
    if script.calls and "tools" in body:
        return [(call, None) for call in script.calls], "tool_calls", len(script.pieces)
    stops = body.get("stop", [])
    stops = [stops] if isinstance(stops, str) else stops
    decoder, texts = codecs.getincrementaldecoder("utf-8")(), []
    reason = "length" if body["max_tokens"] <= len(script.pieces) else "stop"
    for piece in script.pieces[: body["max_tokens"]]:
        texts.append(decoder.decode(piece))
        whole = "".join(texts)
        if found := [whole.index(stop) for stop in stops if stop in whole]:
            return [(character, None) for character in whole[: min(found)]], "stop", len(texts)
    return [(text, None) for text in texts], reason, len(texts)


def _respond(call, body, made, usage):
    if not body.get("stream"):
        choices = [
            _choice(call, "message", index, pieces, reason)
            for index, (pieces, reason, _) in enumerate(made)
        ]
        return Response([{"choices": choices, "usage": usage}])
    events = []
    for index, (pieces, reason, _) in enumerate(made):
        parts = [_choice(call, "delta", index, [piece], None, n) for n, piece in enumerate(pieces)]
        events += [
            {"choices": [one]} for one in (*parts, _choice(call, "delta", index, [], reason))
        ]
    if body.get("stream_options"):
        events.append({"choices": [], "usage": usage})
    return Response(events, streamed=True)


def _choice(call, key, index, pieces, reason, first_call=0):
    text = "".join(piece for piece, _ in pieces if isinstance(piece, str))
    calls = [
        {"index": first_call + n, "function": {"name": piece[0], "arguments": json.dumps(piece[1])}}
        for n, (piece, _) in enumerate(pieces)
        if not isinstance(piece, str)
    ]
    choice = {"index": index, "finish_reason": reason}
    choice |= {key: {"content": text, "tool_calls": calls}} if call.chat else {"text": text}
    if call.body.get("logprobs") is not None:
        choice["logprobs"] = _log_probs(call, pieces)
    return choice


def _log_probs(call, pieces):
    count = call.body.get("top_logprobs", 0) if call.chat else call.body["logprobs"]
    tokens = [token for token, _ in pieces]
    values = [math.log(scored[token]) for token, scored in pieces]
    tops = [
        {token: math.log(p) for token, p in Counter(scored).most_common(count) if p}
        for _, scored in pieces
    ]
    if not call.chat:
        return {"tokens": tokens, "token_logprobs": values, "top_logprobs": tops}
    return {
        "content": [
            {
                "token": token,
                "logprob": value,
                "top_logprobs": [{"token": other, "logprob": its} for other, its in top.items()],
            }
            for token, value, top in zip(tokens, values, tops, strict=True)
        ]
    }
