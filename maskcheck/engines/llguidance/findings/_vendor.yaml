name: llguidance
tracker: https://github.com/guidance-ai/llguidance/issues
setups:
  gbnf: |
    from llguidance import LLMatcher
    from llguidance.gbnf_to_lark import gbnf_to_lark


    def show(grammar):
        lark = gbnf_to_lark(grammar)
        print(lark.split("\n")[2], "is refused" if LLMatcher.validate_grammar(lark) else "compiles")
  allows: |
    from llguidance import LLMatcher, LLTokenizer


    def allows(schema, text):
        matcher = LLMatcher(LLTokenizer("byte"), LLMatcher.grammar_from_json_schema(schema))
        return matcher.try_consume_tokens(list(text)) == len(text) and matcher.is_accepting()
  start: |
    from llguidance import LLMatcher, LLTokenizer


    def start(schema):
        return LLMatcher(LLTokenizer("byte"), LLMatcher.grammar_from_json_schema(schema), log_level=0)
