title: A hexadecimal escape in a regex takes more than two digits
versions: 0.2.9
severity: corner
default_path: true
reached_by: A regex such as `[\x20-\x7ea-f]`, through `compile_regex`, which vLLM calls.
rating: fix
text: >-
  xgrammar documents `\x` with any number of digits for EBNF. Its regex converter follows
  JavaScript, where `\x` takes two, as in Python and Rust, but it shares the code for escapes with
  EBNF. So `\x41b` matches U+041B, and not `Ab`. The right answer is `[True, False]`.
reproduction:
  needs: xgrammar==0.2.9
  code: |
    import xgrammar as xgr

    compiler = xgr.GrammarCompiler(xgr.TokenizerInfo([]))
    compiled = compiler.compile_regex(r"\x41b")
    print([xgr.GrammarMatcher(compiled).accept_string(text) for text in ("Ab", "\u041b")])
    # -> [False, True]
