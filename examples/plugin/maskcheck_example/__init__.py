"""A contract and an engine from outside maskcheck. docs/extending.md walks through them."""
