"""Slow scalar truth, in the standard library alone. Each module reads like its contract."""
