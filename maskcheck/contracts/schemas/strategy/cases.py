"""Whole cases: a schema with its texts and its walks."""

from collections.abc import Callable, Mapping
from typing import Any

from hypothesis import strategies as st

from maskcheck.batch.choices import BYTES, Chooser, chooser
from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.schemas import parse_schema, write_schema
from maskcheck.constraints.texts.instances import texts_for
from maskcheck.constraints.texts.witnesses import plan_for
from maskcheck.contracts.schemas.axes import AXES, UNSUPPORTED
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.strategy import edges, schemas
from maskcheck.kit import Scope, Stage
from maskcheck.oracle import json_schema

WALKS = 6
_WALKS_OF_A_GIVEN_SCHEMA = 40


def case_for(
    schema: str, words: Vocabulary | None = None, *, seed: int = 0, given: bool = False
) -> SchemaCase:
    count = _WALKS_OF_A_GIVEN_SCHEMA if given else WALKS
    walks = tuple(range(seed * count, (seed + 1) * count))
    # A generated schema is small enough for the walks to reach all of it.
    return SchemaCase(schema, texts_for(schema), walks, words, given, detours=given)


def witness_cases(schema: str, words: Vocabulary | None) -> list[SchemaCase]:
    """They have no walks, which is how `simpler` knows them."""
    batches = plan_for(schema).batches
    return [SchemaCase(schema, texts, (), words, given=True, detours=True) for texts in batches]


def stages(scope: Scope, words: Vocabulary | None = None) -> list[Stage[SchemaCase]]:
    @st.composite
    def cases(draw: st.DrawFn, make: Callable[[Chooser], Any]) -> SchemaCase:
        choose = chooser(draw)
        # Written out and read again, so that no part of it is shared.
        drawn = parse_schema(write_schema(make(choose)))
        schema = write_schema(json_schema.without(drawn, UNSUPPORTED.features(scope)))
        return case_for(schema, words, seed=choose(BYTES))

    shares = {
        schemas.scalar: 0.3,
        schemas.container: 0.25,
        schemas.combination: 0.1,
        schemas.reference: 0.1,
        schemas.nested: 0.1,
        edges.edge: 0.15,
    }
    return [Stage(make.__name__, cases(make), share) for make, share in shares.items()]


def json_schema_cases(*, domain: Mapping[str, str] | None = None) -> st.SearchStrategy[SchemaCase]:
    """Small schemas of every kind that a check draws, each with texts on both sides of it."""
    return st.one_of([stage.cases for stage in stages(AXES.scope(domain))])
