"""Serves a schedule through a sampler, and records each call."""
