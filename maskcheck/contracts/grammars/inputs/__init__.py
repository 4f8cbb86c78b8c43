"""Cases from what the user brings: a grammar, a tokenizer, or both."""
