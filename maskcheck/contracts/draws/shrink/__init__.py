"""Simpler cases of sample and speculative."""
