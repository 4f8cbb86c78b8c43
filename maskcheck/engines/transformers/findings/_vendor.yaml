name: transformers
tracker: https://github.com/huggingface/transformers/issues
text: >-
  All but one of these are faults of `transformers serve`. Its chat endpoint refuses a `logit_bias`
  that is a whole number, which is no finding.
setups:
  ask: |
    plain() { curl -s http://127.0.0.1:8080/v1/completions --json "{\"prompt\":\"$1\",$2}"; }
    chat() { curl -s http://127.0.0.1:8080/v1/chat/completions --json "{\"messages\":[{\"role\":\"user\",\"content\":\"$1\"}],$2}"; }
