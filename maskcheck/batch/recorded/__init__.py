"""Batches of logits that users recorded in files."""
