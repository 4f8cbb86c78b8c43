name: outlines-core
tracker: https://github.com/dottxt-ai/outlines-core/issues
text: Numeric bounds are ignored too, but its list of supported features does not claim them.
setups:
  allows: |
    import json

    from outlines_core import Guide, Index, Vocabulary
    from outlines_core.json_schema import build_regex_from_schema

    vocabulary = Vocabulary(257, {bytes([byte]): [byte] for byte in range(256)} | {b"0.": [256]})


    def allows(schema, tokens):
        guide = Guide(Index(build_regex_from_schema(json.dumps(schema)), vocabulary))
        for token in tokens:
            if token not in guide.get_tokens():
                return False
            guide.advance(token)
        return 257 in guide.get_tokens()


    null = {"type": "null"}
