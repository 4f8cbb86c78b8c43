title: A dot in a pattern matches a bare quote or backslash
versions: 0.24.0
severity: default
default_path: true
reached_by: Any schema whose `pattern` has a dot.
rating: duplicate
duplicate_of: llama-server-dot-in-pattern
text: ollama has llama.cpp's converter from JSON Schema. Each answer here should be JSON.
reproduction:
  server: ollama
  setup: [ask]
  code: |
    for seed in $(seq 16); do chat J '"model":"probe","seed":'$seed',"max_tokens":64,"response_format":{"type":"json_schema","json_schema":{"schema":{"type":"string","pattern":"^.{1,8}$"}}}' | python3 -c 'import json, sys; json.loads(json.load(sys.stdin)["choices"][0]["message"]["content"])' 2>&1; done  # -> JSONDecodeError
