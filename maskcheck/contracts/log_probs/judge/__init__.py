"""Judges log-probs and entropies, their gradients, and the causes of a wrong one."""
