"""The tools that keep the manual true: its generated tables, its site, and its commands."""
