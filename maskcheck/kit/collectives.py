"""Records a target's collectives, and holds its ranks in step. It needs torch."""

from maskcheck.ranks.collectives import Log, groups_of, in_step

__all__ = ["Log", "groups_of", "in_step"]
