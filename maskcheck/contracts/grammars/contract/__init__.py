"""The declarations of grammar-matcher and guided-decoder."""
