"""The domain keys of draws, with their hints."""
