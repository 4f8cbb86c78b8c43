"""xgrammar's matcher, as it comes."""

from maskcheck.kit import Adapter, Target


def _load() -> Target:
    import xgrammar

    from maskcheck.fast.matchers import Matcher, XgrammarMatcher

    def matcher(grammar: str, tokens: list[bytes], stop_tokens: list[int], size: int) -> Matcher:
        info = xgrammar.TokenizerInfo(tokens, vocab_size=size, stop_token_ids=stop_tokens)
        compiled = xgrammar.GrammarCompiler(info, max_threads=1).compile_grammar(grammar)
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
