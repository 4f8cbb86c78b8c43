title: A class that starts with an escaped caret is negated
versions: 0.2.9
severity: corner
default_path: true
reached_by: A regex whose class starts with `\^`, through `compile_regex`, which vLLM calls.
rating: fix
text: >-
  The converter to EBNF writes the caret without its backslash, so `[\^a]` becomes `[^a]`. The
  output may then hold any character but those of the class. The right answer is `[True, False]`.
reproduction:
  needs: xgrammar==0.2.9
  code: |
    import xgrammar as xgr

    compiler = xgr.GrammarCompiler(xgr.TokenizerInfo([]))
    compiled = compiler.compile_regex(r"[\^a]")
    print([xgr.GrammarMatcher(compiled).accept_string(text) for text in ("a", "b")])
    # -> [False, True]
