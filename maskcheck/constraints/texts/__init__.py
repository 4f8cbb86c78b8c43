"""The texts that are offered for a schema, on both sides of each of its constraints."""
