name: llama.cpp
tracker: https://github.com/ggml-org/llama.cpp/issues
setups:
  ask: |
    plain() { curl -s http://127.0.0.1:8080/v1/completions --json "{\"prompt\":\"$1\",$2}"; }
    chat() { curl -s http://127.0.0.1:8080/v1/chat/completions --json "{\"messages\":[{\"role\":\"user\",\"content\":\"$1\"}],$2}"; }
  schema: |
    schema() { echo "\"max_tokens\":$1,\"response_format\":{\"type\":\"json_schema\",\"json_schema\":{\"schema\":{\"type\":\"object\",\"required\":[\"x\"],\"properties\":{\"x\":$2},\"additionalProperties\":false}}}"; }
