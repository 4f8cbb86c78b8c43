"""Faulty matchers for structural tags. Each is a correct one with its tag or its masks changed."""

import functools
import json

import numpy as np

from suites.planted import Planted


@functools.lru_cache(maxsize=2)
def _compiled(tag, tokens, stop_tokens, size):
    import xgrammar

    # With each start of a token among the tokens, xgrammar loses none that holds another.
    starts = {token[:end] for token in tokens for end in range(2, len(token))} - set(tokens)
    padded = [*tokens, *[b""] * (size - len(tokens)), *sorted(starts)]
    info = xgrammar.TokenizerInfo(padded, stop_token_ids=list(stop_tokens))
    return xgrammar.GrammarCompiler(info, max_threads=1).compile_structural_tag(tag)


def _in_newer_form(document):
    if "structures" not in document:
        return document["format"]
    tags = [
        {"type": "tag", "begin": one["begin"], "end": one["end"]}
        | {"content": {"type": "json_schema", "json_schema": one["schema"]}}
        for one in document["structures"]
    ]
    return {"type": "triggered_tags", "triggers": document["triggers"], "tags": tags}


def _formats(node):
    inner = [*node.get("elements", ()), *node.get("tags", ())]
    for one in [*inner, node["content"]] if "content" in node else inner:
        yield from _formats(one)
    yield node


@functools.lru_cache(maxsize=2)
def _edited(tag, edit):
    root = _in_newer_form(json.loads(tag))
    triggers = [one.encode() for node in _formats(root) for one in node.get("triggers", ())]
    for node in list(_formats(root)):
        edit(node)
    return json.dumps({"type": "structural_tag", "format": root}), triggers


class careful:
    edit = staticmethod(lambda node: None)

    def __init__(self, structural_tag, tokens, stop_tokens, vocab_size):
        import xgrammar

        tag, self.triggers = _edited(structural_tag, self.edit)
        compiled = _compiled(tag, tuple(tokens), tuple(stop_tokens), vocab_size)
        self.inner = xgrammar.GrammarMatcher(compiled)
        self.row = xgrammar.allocate_token_bitmask(1, compiled.tokenizer_info.vocab_size)
        self.tokens, self.stop, self.taken = tokens, stop_tokens[0], []

    @property
    def text(self):
        return b"".join(self.taken)

    def allowed(self):
        self.inner.fill_next_token_bitmask(self.row)
        bits = np.unpackbits(self.row.numpy().view(np.uint8), bitorder="little")
        return bits[: len(self.tokens)]

    def fill(self, bitmask, row):
        packed = np.packbits(self.allowed(), bitorder="little")
        words = bitmask.numpy()[row].view(np.uint8)
        words[:] = 0
        words[: len(packed)] = packed

    def accept(self, token):
        if accepted := self.inner.accept_token(token):
            self.taken.append(self.tokens[token])
        return accepted

    def rollback(self, count):
        self.inner.rollback(count)
        del self.taken[-count:]


def editing(edit):
    """A target that changes each format of the tag before it compiles it."""
    return type(edit.__name__, (careful,), {"edit": staticmethod(edit), "__module__": __name__})


@editing
def allows_one_space_at_most(node):
    if node["type"] == "json_schema":
        node["max_whitespace_cnt"] = 1


@editing
def end_is_optional(node):
    if node["type"] == "tag" and node["content"]["type"] == "json_schema" and node["end"]:
        node["end"] = [node["end"], ""]


@editing
def any_json_is_taken(node):
    if node["type"] == "json_schema":
        node["json_schema"] = True


@editing
def any_tools_schema_will_do(node):
    contents = [tag["content"] for tag in node.get("tags", ())]
    for tag in node.get("tags", ()):
        tag["content"] = {"type": "or", "elements": contents}


@editing
def only_the_first_trigger_is_watched(node):
    if "triggers" in node:
        del node["triggers"][1:]
        node["tags"] = [tag for tag in node["tags"] if tag["begin"].startswith(node["triggers"][0])]


@editing
def only_the_first_call_is_checked(node):
    if node["type"] == "triggered_tags" and not node.get("stop_after_first"):
        tags = {"type": "or", "elements": node["tags"]}
        before = {"type": "any_text", "excludes": [*node["triggers"], *node.get("excludes", ())]}
        unchecked = {"type": "sequence", "elements": [before, tags, {"type": "any_text"}]}
        options = [dict(node), unchecked]
        node.clear()
        node |= {"type": "or", "elements": options}


@editing
def at_least_one_is_ignored(node):
    node.pop("at_least_one", None)


@editing
def stop_after_first_is_ignored(node):
    node.pop("stop_after_first", None)


@editing
def excludes_are_ignored(node):
    node.pop("excludes", None)


@editing
def nothing_may_follow_a_call(node):
    if node["type"] == "triggered_tags":
        node["stop_after_first"] = True


@editing
def reasoning_may_not_mention_a_trigger(node):
    if node["type"] == "sequence":
        reasoning, answer = node["elements"]
        reasoning["content"]["excludes"] = answer.get("triggers", [])


class _MissesATrigger(careful):
    """Once it has missed one, all that follows is free text to it."""

    missed_at = None

    def allowed(self):
        bits = super().allowed()
        return bits if self.missed_at is None else np.ones_like(bits)

    def accept(self, token):
        if self.missed_at is not None:
            self.taken.append(self.tokens[token])
            return True
        before = self.text
        accepted = super().accept(token)
        for trigger in self.triggers if accepted else ():
            if trigger not in before and trigger in self.text and not self.sees(trigger):
                self.missed_at = len(self.taken)
        return accepted

    def rollback(self, count):
        if self.missed_at is not None:
            unseen = min(count, len(self.taken) - self.missed_at)
            del self.taken[len(self.taken) - unseen :]
            count -= unseen
        if count:
            self.missed_at = None
            super().rollback(count)


class trigger_is_sought_in_each_token_alone(_MissesATrigger):
    def sees(self, trigger):
        return trigger in self.taken[-1]


class trigger_must_end_its_token(_MissesATrigger):
    def sees(self, trigger):
        return self.text.endswith(trigger)


class search_for_the_trigger_starts_over(_MissesATrigger):
    """After a false start it goes back to nothing, and not to the longest overlap."""

    def sees(self, trigger):
        matched = 0
        for byte in self.text:
            matched = matched + 1 if byte == trigger[matched] else int(byte == trigger[0])
            if matched == len(trigger):
                return True
        return False


@functools.lru_cache(maxsize=64)
def _completing(word, begun, tokens, short_by):
    """Whether each token, less its last `short_by` bytes, completes the word."""
    return np.array([word in begun + token[: len(token) - short_by] for token in tokens])


class _Masks(careful):
    """It masks the tokens that complete a word."""

    def allowed(self):
        starts = (self.word[:length] for length in reversed(range(len(self.word))))
        begun = next(filter(self.text.endswith, starts))
        masked = _completing(self.word, begun, tuple(self.tokens), self.short_by)
        return super().allowed() & ~masked


class token_cannot_straddle_the_end(_Masks):
    word, short_by = b"</function>", 1


class end_inside_a_string_ends_the_call(_Masks):
    word, short_by = b'"</function>"', 0


class cannot_stop_in_what_may_become_a_trigger(careful):
    def allowed(self):
        bits = super().allowed()
        if any(len(one) > 2 and self.text.endswith(one[:2]) for one in self.triggers):
            bits[self.stop] = 0
        return bits


class rejects_a_token_that_runs_past_the_trigger(careful):
    def accept(self, token):
        spelling = self.tokens[token]
        return not any(one in spelling[:-1] for one in self.triggers) and super().accept(token)


class no_way_on_inside_a_character_of_the_trigger(careful):
    def allowed(self):
        return super().allowed() * (not self.text.endswith(b"\xe2\x96\x81\xe5"))


class rollback_stays_inside_the_tag(careful):
    def rollback(self, count):
        def has_fired(tokens):
            return any(trigger in b"".join(tokens) for trigger in self.triggers)

        if has_fired(self.taken[:-count]) == has_fired(self.taken):
            super().rollback(count)


class decodes_each_token_alone(careful):
    def accept(self, token):
        self.tokens[token].decode()
        return super().accept(token)


_FAULTS = {
    "sound": (
        *(end_is_optional, any_json_is_taken, any_tools_schema_will_do),
        *(only_the_first_trigger_is_watched, only_the_first_call_is_checked),
        *(at_least_one_is_ignored, stop_after_first_is_ignored, excludes_are_ignored),
        *(trigger_is_sought_in_each_token_alone, trigger_must_end_its_token),
        search_for_the_trigger_starts_over,
    ),
    "complete": (
        *(nothing_may_follow_a_call, reasoning_may_not_mention_a_trigger),
        *(token_cannot_straddle_the_end, end_inside_a_string_ends_the_call),
        cannot_stop_in_what_may_become_a_trigger,
    ),
    "live": (
        rejects_a_token_that_runs_past_the_trigger,
        no_way_on_inside_a_character_of_the_trigger,
    ),
    "rollback": (rollback_stays_inside_the_tag,),
    "runs": (decodes_each_token_alone,),
}
PLANTED = [
    Planted("structural-tag", careful),
    Planted("structural-tag", allows_one_space_at_most),
    *(
        Planted("structural-tag", one, fails, aimed=True)
        for fails, targets in _FAULTS.items()
        for one in targets
    ),
]
