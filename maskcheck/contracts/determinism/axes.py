"""The domain key of determinism-config."""

from maskcheck.batch.axis import Axis
from maskcheck.batch.listing import Axes
from maskcheck.contracts.determinism.case import ConfigCase
from maskcheck.kit import Scope
from maskcheck.oracle.determinism import SECTION


class Section(Axis):
    key = "section"
    values = (("dict", ""), ("nullable", f"{SECTION} may be None"))

    def may_be_none(self, scope: Scope) -> bool:
        return self.of(scope) == "nullable"

    def fit(self, case: ConfigCase, scope: Scope) -> ConfigCase | None:
        is_none = case.config.get(SECTION, {}) is None
        return None if is_none and not self.may_be_none(scope) else case


def _within_keywords(case: ConfigCase, scope: Scope) -> ConfigCase | None:
    return case if case.full_determinism or "full_determinism" in scope.keywords else None


NULLABLE = Section()
AXES: Axes[ConfigCase] = Axes((NULLABLE,), _within_keywords)
