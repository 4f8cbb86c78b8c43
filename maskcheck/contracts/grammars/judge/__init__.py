"""Judges a matcher or a decoder against the language of each grammar."""
