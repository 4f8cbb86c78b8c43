"""The fixed cases of draws, which every seed runs."""
