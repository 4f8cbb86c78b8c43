"""Files that a released version wrote. Every later one must read them: never edit them."""
