"""Cases from what the user brings: a schema, a tokenizer, or both."""
