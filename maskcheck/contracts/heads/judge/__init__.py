"""Judges what a fused head gave."""
