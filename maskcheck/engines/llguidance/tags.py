"""llguidance's matcher for a structural tag, built with `StructTag` as SGLang builds it."""

import itertools
import json
import re
from typing import Any

from maskcheck.engines._llguidance_tags import added_tokens, target_for, token_triggers
from maskcheck.kit import Adapter, Fault, Symptom, Target
from maskcheck.strategies import TagCase


def _load() -> Target:
    from llguidance import StructTag

    def to_grammar(tag: str) -> str:
        document = json.loads(tag)
        tags = [
            StructTag(trigger=trigger, begin=one["begin"], grammar=one["schema"], end=one["end"])
            for one in document["structures"]
            for trigger in document["triggers"]
            if one["begin"].startswith(trigger)
        ]
        return str(StructTag.to_grammar(tags))

    return target_for(to_grammar)


ADAPTERS = (
    Adapter(
        "llguidance",
        "structural-tag",
        _load,
        conventions={"separators": "compact"},
        needs={"llguidance": ">=1.9"},
        devices=("cpu",),
    ),
)


def _spells_out_a_trigger(case: TagCase, outcome: Any, fault: Fault) -> bool:
    """What the matcher took holds a trigger in angle brackets that is not a token of its own."""
    if fault.row is None:
        return False
    taken = case.texts[fault.row][: outcome.followed[fault.row].accepted]
    cuts = {0, *itertools.accumulate(map(len, taken))}
    return any(
        cuts.intersection(range(found.start(), found.end() + 1)) != set(found.span())
        for trigger in token_triggers(case.tag)
        for found in re.finditer(re.escape(trigger), b"".join(taken))
    )


def _masks_an_added_token(case: TagCase, outcome: Any, fault: Fault) -> bool:
    """The masked token is a closing one, or an opening one inside a tag."""
    if fault.kind != "token" or fault.row is None:
        return False
    text, accepted = case.texts[fault.row], outcome.followed[fault.row].accepted
    # Where the output may stop it is in free text, and there a trigger is owed.
    is_in_free_text = accepted in outcome.followed[fault.row].may_stop
    is_owed_trigger = is_in_free_text and text[accepted] in token_triggers(case.tag)
    return text[accepted] in added_tokens(case.tag) and not is_owed_trigger


SYMPTOMS: dict[str, Symptom] = {
    "llguidance-tag-spelled-trigger": _spells_out_a_trigger,
    "llguidance-tag-closing-token": _masks_an_added_token,
}

WAYS_ROUND = {
    "llguidance-tag-spelled-trigger": "Validate each call after it is parsed from the text.",
    "llguidance-tag-closing-token": "Use xgrammar for a model that has such a token.",
}
