"""Finds the launches of a bash script, without running anything.

Only the constructs and commands that docs/reference/config.md lists are read.
At the first other one, the
reader raises `syntax.Unlisted` and stops, and no launch after it is judged.
"""
