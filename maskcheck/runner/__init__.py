"""Runs targets on cases: search, shrinking, worker processes and ranks."""
