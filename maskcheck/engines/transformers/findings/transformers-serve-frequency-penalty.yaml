title: "`frequency_penalty` is applied as a repetition penalty"
versions: 5.27.1
severity: default
default_path: true
reached_by: Any request with that field.
rating: deliberate
why: >-
  `generate` has no frequency penalty, and the server's code maps one to the other on purpose.
text: >-
  It becomes a repetition penalty of 1 plus its value, which does not grow with the count. So 0.23
  never moves `b`, which should give way at the fourth token. In plain completions no effect was
  seen at all.
reproduction:
  server: transformers-serve
  setup: [ask]
  code: |
    chat A '"max_tokens":8,"temperature":0,"frequency_penalty":0.23'  # -> "content":"bbbbbbbb"
