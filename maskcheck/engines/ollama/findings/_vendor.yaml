name: ollama
tracker: https://github.com/ollama/ollama/issues
