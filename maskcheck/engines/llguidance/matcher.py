"""llguidance's matcher, as it comes."""

from maskcheck.kit import Adapter, Target, as_target


def _load() -> Target:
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

    return as_target(matcher)


ADAPTERS = (
    Adapter(
        "llguidance",
        "grammar-matcher",
        _load,
        conventions={
            "unfinishable": "allowed",
            "forced-text": "exact",
            "lexing": "greedy",
            "stop-spelling": "ignored",
            "dead-end": "stop-only",
        },
        needs={"llguidance": ">=1.7"},  # Before it, there can be only one stop token.
        devices=("cpu",),
    ),
)
