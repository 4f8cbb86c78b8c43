"""Drives a matcher along texts and on random walks, and records what its masks let through."""
