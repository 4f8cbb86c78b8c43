"""How many different vocabulary sizes a search draws.

A kernel that takes the size as a compile-time constant is built anew for each, and an engine only
ever meets one. Drawn freely, the sizes would spend the whole search on compiling.
"""

from maskcheck.batch.axis import Axis
from maskcheck.model.scope import Scope


class Widths(Axis):
    key = "vocab-sizes"
    values = (
        ("any", ""),
        ("few", "drawn cases keep to a few sizes, for a kernel that is compiled for each"),
    )

    def are_few(self, scope: Scope) -> bool:
        return self.of(scope) == "few"


WIDTHS = Widths()
