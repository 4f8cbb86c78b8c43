"""Calls a sampler or a verifier many times, and counts its answers."""
