"""xgrammar's matcher for a structural tag, compiled as vLLM and SGLang compile it."""

import functools
import json
from typing import Any

from maskcheck.engines.xgrammar.symptoms import holds_earlier_token
from maskcheck.kit import Adapter, Fault, Symptom, Target
from maskcheck.strategies import TagCase


def _load() -> Target:
    import xgrammar

    from maskcheck.fast.matchers import Matcher, XgrammarMatcher

    def in_newer_form(tag: str) -> Any:
        document = json.loads(tag)
        if "structures" not in document:
            return tag
        items = [
            xgrammar.StructuralTagItem(
                begin=one["begin"], schema=json.dumps(one["schema"]), end=one["end"]
            )
            for one in document["structures"]
        ]
        newer = xgrammar.StructuralTag.from_legacy_structural_tag(items, document["triggers"])
        # Only SGLang has this field in the older form.
        newer.format.at_least_one = document.get("at_least_one", False)
        return newer

    @functools.lru_cache(maxsize=2)
    def compiled(tag: str, tokens: tuple[bytes, ...], stops: tuple[int, ...], size: int) -> Any:
        info = xgrammar.TokenizerInfo(tokens, vocab_size=size, stop_token_ids=list(stops))
        compiler = xgrammar.GrammarCompiler(info, max_threads=1)
        return compiler.compile_structural_tag(in_newer_form(tag))

    def matcher(tag: str, tokens: list[bytes], stop_tokens: list[int], size: int) -> Matcher:
        grammar = compiled(tag, tuple(tokens), tuple(stop_tokens), size)
        return XgrammarMatcher(xgrammar.GrammarMatcher(grammar))

    return matcher


ADAPTERS = (
    Adapter(
        "xgrammar",
        "structural-tag",
        _load,
        conventions={"separators": "compact"},
        needs={"xgrammar": ">=0.2.9"},
        devices=("cpu",),
        default=True,
    ),
)


def _masks_a_token_that_holds_another(case: TagCase, outcome: Any, fault: Fault) -> bool:
    if fault.kind != "token" or fault.row is None:
        return False
    masked = case.texts[fault.row][outcome.followed[fault.row].accepted]
    return holds_earlier_token(case.vocabulary.tokens, masked)


SYMPTOMS: dict[str, Symptom] = {
    "xgrammar-tag-token-inside-token": _masks_a_token_that_holds_another
}
