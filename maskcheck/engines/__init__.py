"""The engines. Each folder holds one, as its `ENGINE`, and `registry.py` finds it."""
