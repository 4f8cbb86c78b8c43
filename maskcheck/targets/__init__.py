"""Loading the code under test, and matching it to a contract's call shape."""
