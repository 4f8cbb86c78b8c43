"""Judges the tokens of a sampler or a verifier, one by one and as a distribution."""
