title: The bounds of a number, `multipleOf` and `uniqueItems` are not enforced
versions: 0.24.0
severity: default
default_path: true
reached_by: Any schema with one of those keywords.
rating: duplicate
duplicate_of: llama-server-schema-keywords
text: >-
  ollama has llama.cpp's converter from JSON Schema. Each number here should lie between 0 and 1.
reproduction:
  server: ollama
  setup: [ask]
  code: |
    for seed in 1 2 3 4; do chat J '"model":"probe","seed":'$seed',"max_tokens":64,"response_format":{"type":"json_schema","json_schema":{"schema":{"type":"number","minimum":0,"maximum":1}}}'; done | grep -qE '"content":"-?[1-9][0-9]' && echo out of range  # -> out of range
