"""Calls on the ranks of a process group: their shards, their collectives and their faults."""
