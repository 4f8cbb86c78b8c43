name: ollama
tracker: https://github.com/ollama/ollama/issues
text: >-
  ollama has two engines. It takes the new one for many recent architectures, such as Qwen 3, Gemma
  3 and gpt-oss, or when `OLLAMA_NEW_ENGINE` is set. A fault is in both unless it says otherwise.
setups:
  ask: |
    plain() { curl -s http://127.0.0.1:8080/v1/completions --json "{\"prompt\":\"$1\",$2}"; }
    chat() { curl -s http://127.0.0.1:8080/v1/chat/completions --json "{\"messages\":[{\"role\":\"user\",\"content\":\"$1\"}],$2}"; }
