"""The declarations that contracts and engines are made of, and that the runner works from."""
