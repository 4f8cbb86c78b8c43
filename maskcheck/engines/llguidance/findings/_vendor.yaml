name: llguidance
tracker: https://github.com/guidance-ai/llguidance/issues
