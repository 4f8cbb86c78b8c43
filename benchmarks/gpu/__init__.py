"""`make gpu`: all that one card can show, in short parts, with one report."""
