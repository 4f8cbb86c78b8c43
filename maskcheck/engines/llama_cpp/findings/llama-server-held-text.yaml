title: A stream that reaches `max_tokens` loses the text that it held back
versions: build 9222
severity: corner
default_path: true
reached_by: >-
  Any stream, at the server's default settings. It takes an answer that is cut off at such a place.
rating: fix
text: >-
  It holds back what may be the start of a stop string, or of a split character. Without streaming,
  both answers here are longer.
reproduction:
  server: llama-server
  setup: [ask]
  code: |
    plain X '"max_tokens":3,"stop":["<END>"],"stream":true' | grep -o '"text":"[^"]*"' | cut -d'"' -f4 | tr -d '\n'; echo '|'  # -> Hello wor|
    plain W '"max_tokens":6,"stream":true' | grep -c caf  # -> 0
