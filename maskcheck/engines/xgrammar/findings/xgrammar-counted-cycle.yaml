title: A counted cycle crashes the compiler
versions: 0.2.9
severity: corner
default_path: true
reached_by: >-
  Any EBNF grammar, through `compile_grammar` at its default options. A server compiles the grammars
  that its clients send.
rating: fix
text: >-
  It must give a grammar or an error. `root{2}` and `root{2,}` crash too, also through a second
  rule. `root*` and `root?` do not.
reproduction:
  needs: xgrammar==0.2.9
  code: |
    import xgrammar as xgr

    compiler = xgr.GrammarCompiler(xgr.TokenizerInfo([b"a", b"</s>"], stop_token_ids=[1]))
    compiler.compile_grammar("root ::= root{0,2}")  # -> Segmentation fault
