title: With the guidance back end, a structural tag's schemas are not enforced
versions: 0.29.0 and 0.35.0 with llguidance 1.9.1; 0.24.0 and 0.36.0 with 1.7.6
severity: option
default_path: false
reached_by: >-
  Every request with a structural tag in the form with `structures` and `triggers`, on a server whose
  structured-output back end is `guidance`. The default, `auto`, goes there when xgrammar refuses the tag.
rating: fix
text: >-
  `serialize_guidance_grammar` gives `StructTag` the result of `grammar_from_json_schema`, which is a
  serialised grammar and no schema. `StructTag` sees text that starts with a brace, and takes it for a schema.
  That has no keyword that llguidance knows, so any JSON value passes. Only the first text below is valid.
reproduction:
  needs: vllm==0.35.0
  code: |
    import json
    from llguidance import LLMatcher, LLTokenizer
    from vllm.v1.structured_output.backend_guidance import serialize_guidance_grammar
    from vllm.v1.structured_output.backend_types import StructuredOutputOptions

    structure = {"begin": "<f>", "schema": {"type": "integer"}, "end": "</f>"}
    tag = json.dumps({"structures": [structure], "triggers": ["<f"]})
    grammar = serialize_guidance_grammar(StructuredOutputOptions.STRUCTURAL_TAG, tag)
    for text in (b"<f>1</f>", b'<f>["a"]</f>'):
        matcher = LLMatcher(LLTokenizer("byte"), grammar)
        print(matcher.try_consume_tokens(list(text)) == len(text) and matcher.is_accepting())
    # -> True
    # -> True
