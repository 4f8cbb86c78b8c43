"""A contract and an engine from outside maskcheck. docs/how-to/extending.md walks through them."""
