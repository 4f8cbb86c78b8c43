"""The contracts. Each folder holds one, as its `CONTRACT`, and `registry.py` finds it."""
