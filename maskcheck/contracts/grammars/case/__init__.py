"""The cases of grammars: a matcher's walk, and a decoder's schedule."""
