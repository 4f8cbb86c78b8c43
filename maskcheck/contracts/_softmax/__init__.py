"""What log-probs, entropy and their sharded forms share. `declare` makes each of the four."""
