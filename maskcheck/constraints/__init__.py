"""What a user holds a model's output to, as they keep it: in a file, a request or a class."""
