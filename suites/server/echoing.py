"""A correct server that holds the echo probe, and faults for a proxy in front of one."""

import json
import re
from dataclasses import dataclass, field

import jsonschema

from suites.server.faults import Wiring
from suites.server.serving import Response, error

SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "maxLength": 5},
        "age": {"type": "integer", "minimum": 0, "maximum": 150},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "maxItems": 2},
    },
    "required": ["name", "age"],
    "additionalProperties": False,
}
GRAMMAR = 'root ::= item ("," item){0,3}\nitem ::= [a-f]{2,4} | "(" item ")" | "\u00e9"\n'
REGEX = r"[A-Z]{2}-[0-9]{3}"
_SCHEMA, _GRAMMAR, _REGEX = {"schema": json.dumps(SCHEMA)}, {"grammar": GRAMMAR}, {"regex": REGEX}
EVERY_INPUT = _SCHEMA | _GRAMMAR | _REGEX


@dataclass
class Echo:
    """It recites a text that the request's constraint allows, and else runs into the limit."""

    wrapper: str = ""
    """The field that holds `grammar` and `regex`, if they are not at the top."""
    separators: tuple = (",", ":")

    def __call__(self, call):
        if call.path.endswith("/models"):
            return Response([{"data": [{"id": "probe"}]}])
        prompt = call.body["messages"][0]["content"] if call.chat else call.body["prompt"]
        # Without a text to recite, the model can only repeat its prompt.
        text = prompt[1:].rstrip("\x03") if prompt[0] == "\x02" else prompt * 4
        try:
            text, reason = (
                (text, "stop") if self._allows(call.body, text) else (text + "?", "length")
            )
        except ValueError as refusal:
            return error(400, str(refusal))
        said = {"message": {"content": text}} if call.chat else {"text": text}
        return Response([{"choices": [{"index": 0, "finish_reason": reason, **said}]}])

    def _allows(self, body, text):
        fields = body.get(self.wrapper, {}) if self.wrapper else body
        if "response_format" in body:
            return self._satisfies(body["response_format"]["json_schema"]["schema"], text)
        if "regex" in fields:
            return re.fullmatch(fields["regex"], text) is not None
        return "grammar" not in fields or _is_sentence(fields["grammar"], text.encode())

    def _satisfies(self, schema, text):
        try:
            value = json.loads(text)
        except ValueError:
            return False
        is_spelled_so = text == json.dumps(value, separators=self.separators, ensure_ascii=False)
        return is_spelled_so and jsonschema.Draft202012Validator(schema).is_valid(value)


def _is_sentence(grammar, text):
    from llguidance import LLMatcher, LLTokenizer, grammar_from

    matcher = LLMatcher(LLTokenizer("byte"), grammar_from("grammar", grammar), log_level=0)
    if matcher.is_error():
        raise ValueError(matcher.get_error())
    return matcher.try_consume_tokens(list(text)) == len(text) and matcher.is_accepting()


@dataclass(frozen=True)
class OfAConstraint(Wiring):
    inputs: dict = field(default_factory=dict)


def _altering(breaks, inputs, name, change):
    """A fault that changes the text of one field of a request. A change to None drops it."""

    def answer(call, forward, memory):
        if name in call.body:
            changed = change(json.dumps(call.body[name], ensure_ascii=False))
            call = call.replace(**{name: changed and json.loads(changed)})
        return forward(call)

    return OfAConstraint(breaks, answer, inputs=inputs)


def _in_the_schema(breaks, old, new):
    return _altering(breaks, _SCHEMA, "response_format", lambda text: text.replace(old, new))


def _in_the_grammar(breaks, old, new):
    return _altering(breaks, _GRAMMAR, "grammar", lambda text: text.replace(old, new))


FAULTS = {
    "own-schema-ignored": _altering("sound", _SCHEMA, "response_format", lambda text: None),
    "own-max-length-dropped": _in_the_schema("sound", '"maxLength"', '"x-maxLength"'),
    "own-max-items-dropped": _in_the_schema("sound", '"maxItems"', '"x-maxItems"'),
    "own-required-cut-short": _in_the_schema("sound", '["name", "age"]', '["name"]'),
    "own-maximum-is-exclusive": _in_the_schema("complete", '"maximum"', '"exclusiveMaximum"'),
    "own-grammar-ignored": _altering("sound", _GRAMMAR, "grammar", lambda text: None),
    "own-count-has-no-end": _in_the_grammar("sound", "{0,3}", "*"),
    "own-class-is-one-too-wide": _in_the_grammar("sound", "[a-f]", "[a-g]"),
    "own-grammar-read-as-latin-1": _in_the_grammar("complete", "\u00e9", "\u00c3\u00a9"),
    "own-regex-loses-its-end": _altering("sound", _REGEX, "regex", lambda text: text[:-1] + '.*"'),
}
