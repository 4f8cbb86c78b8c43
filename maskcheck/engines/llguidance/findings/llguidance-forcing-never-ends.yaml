title: Forcing text never ends
known: []
versions: 1.9.1
severity: corner
default_path: true
reached_by: >-
  Any Lark grammar at the default settings. A server compiles the grammars that its clients send.
rating: fix
text: >-
  Where a lexeme can always read on with the one byte that must follow it, the first mask never
  returns, and memory grows without limit. It must give a mask or an error. `no_forcing` avoids it.
  The bundled target sets that option, so a check does not meet this fault.
reproduction:
  needs: llguidance==1.9.1
  code: |
    import signal

    from llguidance import LLMatcher, LLTokenizer

    matcher = LLMatcher(LLTokenizer("byte"), 'start: X "ac"\nX: "ab"+')
    signal.alarm(3)
    matcher.compute_bitmask()  # -> Alarm clock
