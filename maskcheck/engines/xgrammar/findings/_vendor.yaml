name: xgrammar
tracker: https://github.com/mlc-ai/xgrammar/issues
setups:
  show: |
    import xgrammar as xgr


    def show(grammar, tokens, before, token):
        info = xgr.TokenizerInfo([*tokens, b"</s>"], stop_token_ids=[len(tokens)])
        matcher = xgr.GrammarMatcher(xgr.GrammarCompiler(info).compile_grammar(grammar))
        assert all(map(matcher.accept_token, before))
        bitmask = xgr.allocate_token_bitmask(1, info.vocab_size)
        matcher.fill_next_token_bitmask(bitmask)
        print(bool(bitmask.item() >> token & 1), matcher.accept_token(token))
  allows: |
    import xgrammar as xg

    TOKENS = [bytes([byte]) for byte in range(256)] + [b"}}", b"</s>"]
    compiler = xg.GrammarCompiler(xg.TokenizerInfo(TOKENS, stop_token_ids=[257]))


    def allows(schema, tokens):
        matcher = xg.GrammarMatcher(compiler.compile_json_schema(schema))
        mask = xg.allocate_token_bitmask(1, len(TOKENS))
        for token in (*tokens, 257):
            matcher.fill_next_token_bitmask(mask)
            if not int(mask[0, token // 32]) >> token % 32 & 1:
                return False
            matcher.accept_token(token)
        return True
