"""Drives a matcher or a decoder, and records what can be observed."""
