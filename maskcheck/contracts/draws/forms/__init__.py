"""Recognises how a sampler or a verifier is called, and how many draws it has time for."""
