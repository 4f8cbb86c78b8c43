"""Drawn schemas, and the texts that are offered for a schema."""
