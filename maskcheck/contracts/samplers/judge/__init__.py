"""Judges each request by its own parameters and history, and shows what went wrong."""
