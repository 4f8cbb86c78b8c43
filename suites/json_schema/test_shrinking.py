"""A user's schema shrinks only to schemas whose faults it can have."""

import json

from maskcheck.contracts.schemas.shrink import simpler
from maskcheck.contracts.schemas.strategy.cases import case_for


def test_a_closed_object_of_the_users_stays_closed():
    closed = {"properties": {"a": {"type": "null"}}, "additionalProperties": False}
    schema = json.dumps({"type": "object", **closed})

    def can_open(given):
        schemas = (json.loads(c.schema) for c in simpler(case_for(schema, given=given)))
        return any("properties" in one and "additionalProperties" not in one for one in schemas)

    assert (can_open(given=True), can_open(given=False)) == (False, True)
