"""The matchers of xgrammar and llguidance, as they come."""

from maskcheck.contracts.base import Target
from maskcheck.engines.base import Bundled


def _xgrammar() -> Target:
    import xgrammar

    from maskcheck.fast.matchers import Matcher, XgrammarMatcher

    def matcher(grammar: str, tokens: list[bytes], stop_tokens: list[int], size: int) -> Matcher:
        info = xgrammar.TokenizerInfo(tokens, vocab_size=size, stop_token_ids=stop_tokens)
        compiled = xgrammar.GrammarCompiler(info, max_threads=1).compile_grammar(grammar)
        return XgrammarMatcher(xgrammar.GrammarMatcher(compiled))

    return matcher


def _llguidance() -> Target:
    import llguidance

    from maskcheck.fast import matchers

    def matcher(
        grammar: str, tokens: list[bytes], stop_tokens: list[int], size: int
    ) -> matchers.Matcher:
        tokenizer = matchers.llguidance_tokenizer(tokens, stop_tokens, size)
        lark = matchers.unforced_lark(grammar, "ebnf")
        built = llguidance.LLMatcher(tokenizer, lark, log_level=0)
        if built.is_error():
            raise ValueError(built.get_error())
        return matchers.LlguidanceMatcher(built, stop_tokens)

    return matcher


TARGETS = (
    Bundled(
        "xgrammar",
        "grammar-matcher",
        _xgrammar,
        package="xgrammar",
        conventions={
            "unfinishable": "allowed",
            "forced-text": "exact",
            "lexing": "exact",
            "stop-spelling": "completes",
            "dead-end": "empty",
        },
        devices=("cpu",),
    ),
    Bundled(
        "llguidance",
        "grammar-matcher",
        _llguidance,
        package="llguidance",
        conventions={
            "unfinishable": "allowed",
            "forced-text": "exact",
            "lexing": "greedy",
            "stop-spelling": "ignored",
            "dead-end": "stop-only",
        },
        devices=("cpu",),
    ),
)
