"""How large a logit may be."""

from maskcheck.batch.axis import Axis
from maskcheck.model.scope import Scope


class Values(Axis):
    """The bound of an ordinary logit depends on what is done to it, so each family adds `fit`."""

    key = "values"
    values = (("ordinary", ""), ("extreme", "a logit may also be at its dtype's limits"))
    widens = True

    def are_extreme(self, scope: Scope) -> bool:
        return self.of(scope) == "extreme"


VALUES = Values()
