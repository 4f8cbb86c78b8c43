"""xgrammar's matcher, as it comes."""

import functools
import json
from typing import Any

from maskcheck.kit import Adapter, Target


@functools.lru_cache(maxsize=2)
def compiler_for(tokens: tuple[bytes, ...], stop_tokens: tuple[int, ...], size: int) -> Any:
    import xgrammar

    info = xgrammar.TokenizerInfo(tokens, vocab_size=size, stop_token_ids=list(stop_tokens))
    return xgrammar.GrammarCompiler(info, max_threads=1, cache_limit_bytes=2**27)


def _load() -> Target:
    import xgrammar

    from maskcheck.fast.matchers import Matcher, XgrammarMatcher

    def matcher(
        grammar: str, tokens: list[bytes], stop_tokens: list[int], size: int, notation: str = "gbnf"
    ) -> Matcher:
        compiler = compiler_for(tuple(tokens), tuple(stop_tokens), size)
        if notation == "choice":
            # xgrammar has no list of choices. vLLM gives it a grammar with one literal for each.
            literals = (json.dumps(choice, ensure_ascii=False) for choice in json.loads(grammar))
            grammar = f"root ::= {' | '.join(literals)}"
        routes = {"lark": compiler.compile_lark, "regex": compiler.compile_regex}
        compiled = routes.get(notation, compiler.compile_grammar)(grammar)
        return XgrammarMatcher(xgrammar.GrammarMatcher(compiled))

    return matcher


ADAPTERS = (
    Adapter(
        "xgrammar",
        "grammar-matcher",
        _load,
        conventions={
            "unfinishable": "allowed",
            "forced-text": "exact",
            "lexing": "exact",
            "stop-spelling": "completes",
            "dead-end": "empty",
        },
        # Earlier releases have further faults, since fixed, that no known finding describes.
        needs={"xgrammar": ">=0.2.9"},
        devices=("cpu",),
        default=True,
    ),
)
