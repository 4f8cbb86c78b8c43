"""The independent validator that says whether a value satisfies a schema."""
