"""What the texts that a target let through, or stopped, say about a schema."""
