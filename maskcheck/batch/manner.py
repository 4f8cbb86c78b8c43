"""The manner in which a case's arguments reach the target. The right answer is the same in each."""

from typing import Literal

Manner = Literal["plain", "views", "kept-arguments", "later-call"]
PLAIN: Manner = "plain"
VIEWS: Manner = "views"
"""Every tensor but the logits is a view. The logits have a gap of their own."""
KEPT_ARGUMENTS: Manner = "kept-arguments"
"""The same tensors and lists served an earlier call, and were then changed in place."""
LATER_CALL: Manner = "later-call"
"""A call on other tensors comes before the answer is read, and before any backward pass."""
