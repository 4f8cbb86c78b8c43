"""Stored cases and known findings: their file formats, and the shipped regression cases."""
