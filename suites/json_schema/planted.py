"""Faulty matchers for JSON schemas. Each is a correct one with its schema or its masks changed."""

import functools
import json
import math

from maskcheck.oracle.json_references import link
from maskcheck.oracle.json_schema import BOUNDS, nodes
from suites.planted import Planted

# Without \u, llguidance cannot take an escaped key for another key.
_OPTIONS = {"json_allowed_escapes": 'nrbtf\\"'}


@functools.lru_cache(maxsize=2)
def _tokenizer(tokens, stop_tokens, size):
    from maskcheck.fast import matchers

    return matchers.llguidance_tokenizer(tokens, stop_tokens, size)


def _matcher(schema, tokens, stop_tokens, size, edit=lambda node: None, **options):
    import llguidance

    from maskcheck.fast import matchers

    root = json.loads(schema)
    link(root)
    for _, node in list(nodes(root)):
        edit(node)
    if any(isinstance(node.get(word), float) for _, node in nodes(root) for word in BOUNDS):
        raise ValueError("llguidance loses some numbers under a bound with a fraction")
    if any(2**53 < node.get("maximum", 0) < 2**62 for _, node in nodes(root)):
        raise ValueError("llguidance rounds such a bound, unless it is the largest of 64 bits")
    if any(node.get("minProperties", 0) > 1 for _, node in nodes(root)):
        raise ValueError("llguidance counts a key that is written twice as two properties")
    text = json.dumps({**root, "x-guidance": _OPTIONS | options})
    tokenizer = _tokenizer(tuple(tokens), tuple(stop_tokens), size)
    lark = matchers.unforced_lark(text, "json-schema")
    built = llguidance.LLMatcher(tokenizer, lark, log_level=0)
    if built.is_error():
        raise ValueError(built.get_error())
    return matchers.LlguidanceMatcher(built, stop_tokens)


def careful(schema, tokens, stop_tokens, vocab_size):
    return _matcher(schema, tokens, stop_tokens, vocab_size)


def wants_spaces(schema, tokens, stop_tokens, vocab_size):
    """Correct, though it allows only the spelling of `json.dumps`."""
    if any(word in schema for word in ("[1,2]", '{"a":1}')):
        raise ValueError("it would write this constant in a spelling of its own")
    if '"^a$"' in schema:
        raise ValueError("without free whitespace, llguidance has a dead end after the last name")
    spaces = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return _matcher(schema, tokens, stop_tokens, vocab_size, **spaces)


def editing(edit):
    """A target that changes each part of the schema before it compiles it."""

    def target(schema, tokens, stop_tokens, vocab_size):
        return _matcher(schema, tokens, stop_tokens, vocab_size, edit)

    target.__name__ = target.__qualname__ = edit.__name__
    return target


@editing
def exclusive_bound_is_inclusive(node):
    if "exclusiveMaximum" in node:
        node["maximum"] = node.pop("exclusiveMaximum")


@editing
def inclusive_bound_is_exclusive(node):
    if "minimum" in node:
        node["exclusiveMinimum"] = node.pop("minimum")


@editing
def bound_of_zero_is_no_bound(node):
    for word in BOUNDS:
        if node.get(word) == 0:
            del node[word]


@editing
def bounds_are_rounded_up(node):
    if "maximum" in node:
        node["maximum"] = math.ceil(node["maximum"])


@editing
def one_character_too_many(node):
    if "maxLength" in node:
        node["maxLength"] += 1


@editing
def pattern_loses_its_anchor(node):
    if "pattern" in node:
        node["pattern"] = node["pattern"].removesuffix("$")


@editing
def enum_is_taken_for_a_pattern(node):
    if words := [word for word in node.get("enum", ()) if isinstance(word, str) and "." in word]:
        others = [word for word in node.pop("enum") if word not in words]
        node["anyOf"] = [{"enum": others}, {"type": "string", "pattern": f"^{words[0]}$"}]


@editing
def unique_items_is_ignored(node):
    node.pop("uniqueItems", None)


@editing
def arrays_cannot_be_empty(node):
    if isinstance(node.get("items"), dict):
        node.setdefault("minItems", 1)


@editing
def only_the_first_required_counts(node):
    if "required" in node:
        node["required"] = node["required"][:1]


@editing
def optional_properties_are_required(node):
    if "properties" in node:
        node["required"] = list(node["properties"])


@editing
def closed_objects_are_open(node):
    if node.get("additionalProperties") is False:
        del node["additionalProperties"]


@editing
def one_of_is_any_of(node):
    if "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")


@editing
def keywords_beside_a_reference_are_ignored(node):
    if "$ref" in node:
        for word in node.keys() - {"$ref", "$defs"}:
            del node[word]


@editing
def recursion_is_cut_off(node):
    if node.get("items") == {"$ref": "#/$defs/x"}:
        node["maxItems"] = 0


@editing
def a_bare_object_does_not_compile(node):
    if node == {"type": "object"}:
        raise ValueError("an object needs properties")


@editing
def an_empty_schema_is_an_object(node):
    for name, part in node.get("properties", {}).items():
        if part == {}:
            node["properties"][name] = {"type": "object"}


@editing
def a_bare_array_is_empty(node):
    if node == {"type": "array"}:
        node["maxItems"] = 0


@editing
def a_count_of_zero_is_no_count(node):
    if node.get("maxItems") == 0:
        del node["maxItems"]


@editing
def a_false_constant_is_no_constant(node):
    if "const" in node and not node["const"]:
        del node["const"]


@editing
def an_object_without_properties_is_open(node):
    if node.get("properties") == {}:
        node.pop("additionalProperties", None)


@editing
def an_exclusive_bound_hides_the_inclusive_one(node):
    if "exclusiveMinimum" in node:
        node.pop("minimum", None)


@editing
def enum_hides_the_type(node):
    if "enum" in node:
        node.pop("type", None)


@editing
def long_lengths_are_dropped(node):
    if node.get("maxLength", 0) > 255:
        del node["maxLength"]


@editing
def a_long_enum_is_cut_off(node):
    if "enum" in node:
        node["enum"] = node["enum"][:256]


@editing
def a_property_named_title_is_stripped(node):
    if "title" in node.get("properties", ()):
        del node["properties"]["title"]
        node["required"] = [name for name in node.get("required", ()) if name != "title"]


@editing
def an_anchor_allows_anything(node):
    if node.get("$ref", "#/")[:2] not in ("#", "#/"):
        del node["$ref"]


def crashes_on_a_length(schema, tokens, stop_tokens, vocab_size):
    if "maxLength" in schema:
        raise NameError("name 'longest' is not defined")
    return careful(schema, tokens, stop_tokens, vocab_size)


def compiles_only_booleans_and_null(schema, tokens, stop_tokens, vocab_size):
    if json.loads(schema) not in ({"type": "boolean"}, {"type": "null"}):
        raise ValueError("not supported")
    return careful(schema, tokens, stop_tokens, vocab_size)


def respelling(spelling_of):
    """A target that misreads some tokens."""

    def target(schema, tokens, stop_tokens, vocab_size):
        return _matcher(schema, list(map(spelling_of, tokens)), stop_tokens, vocab_size)

    target.__name__ = target.__qualname__ = spelling_of.__name__
    return target


@respelling
def tab_is_taken_for_a_space(token):
    return token.replace(b"\t", b" ")


@respelling
def half_a_character_is_taken_for_a_whole(token):
    return "\ufffd".encode() if token == b"\xf0\x9f" else token


@respelling
def tokens_cannot_span_punctuation(token):
    return b"" if token == b'":' else token


@respelling
def special_tokens_are_text(token):
    return token or b"<pad>"


class _Wrapped:
    """A correct matcher that knows its text so far."""

    def __init__(self, schema, tokens, stop_tokens, vocab_size):
        self.inner = _matcher(schema, tokens, stop_tokens, vocab_size)
        self.tokens, self.stop, self.history = tokens, stop_tokens[0], []

    @property
    def text(self):
        return b"".join(self.history)

    def accept(self, token):
        if accepted := self.inner.accept(token):
            self.history.append(self.tokens[token])
        return accepted

    def fill(self, bitmask, row):
        self.inner.fill(bitmask, row)

    def rollback(self, count):
        self.inner.rollback(count)
        del self.history[-count:]


class stops_after_an_inner_bracket(_Wrapped):
    def fill(self, bitmask, row):
        super().fill(bitmask, row)
        if self.text.endswith(b"]"):
            bitmask.numpy().view("uint32")[row, self.stop // 32] |= 1 << self.stop % 32


class no_way_out_of_a_split_character(_Wrapped):
    def fill(self, bitmask, row):
        super().fill(bitmask, row)
        if self.text.endswith(b"\xf0\x9f"):
            bitmask[row] = 0


class rejects_the_escape_that_it_allows(_Wrapped):
    def accept(self, token):
        return self.tokens[token] != b"\\n" and super().accept(token)


class decodes_each_token_alone(_Wrapped):
    def accept(self, token):
        self.tokens[token].decode()
        return super().accept(token)


_FAULTS = {
    "sound": (
        *(exclusive_bound_is_inclusive, bound_of_zero_is_no_bound, bounds_are_rounded_up),
        *(one_character_too_many, pattern_loses_its_anchor, enum_is_taken_for_a_pattern),
        *(unique_items_is_ignored, only_the_first_required_counts, closed_objects_are_open),
        *(one_of_is_any_of, keywords_beside_a_reference_are_ignored),
    ),
    "complete": (
        *(inclusive_bound_is_exclusive, arrays_cannot_be_empty, optional_properties_are_required),
        *(recursion_is_cut_off, tokens_cannot_span_punctuation),
    ),
    "json": (
        *(tab_is_taken_for_a_space, half_a_character_is_taken_for_a_whole),
        *(special_tokens_are_text, stops_after_an_inner_bracket),
    ),
    "live": (no_way_out_of_a_split_character, rejects_the_escape_that_it_allows),
    "runs": (decodes_each_token_alone, crashes_on_a_length, compiles_only_booleans_and_null),
}
_AT_THE_EDGES = {
    "sound": (
        *(a_count_of_zero_is_no_count, a_false_constant_is_no_constant, enum_hides_the_type),
        *(an_object_without_properties_is_open, an_exclusive_bound_hides_the_inclusive_one),
        *(long_lengths_are_dropped, an_anchor_allows_anything),
    ),
    "complete": (
        *(an_empty_schema_is_an_object, a_bare_array_is_empty, a_long_enum_is_cut_off),
        a_property_named_title_is_stripped,
    ),
    "runs": (a_bare_object_does_not_compile,),
}
PLANTED = [
    Planted("json-schema", careful),
    Planted("json-schema", wants_spaces),
    *(
        Planted("json-schema", one, fails, aimed=True)
        for fails, targets in _FAULTS.items()
        for one in targets
    ),
    *(
        Planted("json-schema", one, fails, aimed=True, slow=True)
        for fails, targets in _AT_THE_EDGES.items()
        for one in targets
    ),
]
