"""The drawn cases of sample and speculative, and the rare random numbers that they use."""
