"""Seeds every generator that a random target might use. It needs torch."""

from maskcheck.targets.generators import seeded

__all__ = ["seeded"]
