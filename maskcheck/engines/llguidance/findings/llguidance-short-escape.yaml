title: The GBNF converter drops the leading zeros of an escape
versions: 1.9.1
severity: default
default_path: true
reached_by: >-
  GBNF grammars, which `grammar_from` converts. vLLM's and SGLang's llguidance back ends both call
  it.
rating: fix
text: The Lark grammar that it writes does not compile.
reproduction:
  needs: llguidance==1.9.1
  setup: [gbnf]
  code: |
    show(r'root ::= "\u00e9"')  # -> start: "\ue9" is refused
