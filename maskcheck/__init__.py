"""Property-based checks for the code between logits and a token."""

__version__ = "0.1.0"
