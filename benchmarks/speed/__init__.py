"""Checks each contestant against the oracle, then times it beside its peers."""
