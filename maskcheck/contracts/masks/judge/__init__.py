"""Judges a keep mask: its rows, what its values say beyond it, and how the ranks came by it."""
