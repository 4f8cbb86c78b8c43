"""Calls a keep-mask target, whole or on one rank, and reads a mask out of its answer."""
