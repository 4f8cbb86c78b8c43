"""Stored cases and known findings: their file formats."""
