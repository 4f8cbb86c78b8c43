name: llama.cpp
tracker: https://github.com/ggml-org/llama.cpp/issues
