"""Structural tags, outputs on both sides of each, and ways to cut an output into tokens."""
