"""The user's own schema or grammar, which is checked by offering texts to the echo probe."""
