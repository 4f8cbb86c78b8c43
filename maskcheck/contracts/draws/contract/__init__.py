"""The declarations of sample and speculative."""
