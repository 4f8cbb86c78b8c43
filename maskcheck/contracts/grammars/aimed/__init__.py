"""The fixed cases of grammars, which every seed runs."""
