"""Judges what a matcher let through, and says which of a user's keywords it enforces."""
