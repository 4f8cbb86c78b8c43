"""Where the cases come from: generated schemas or the user's, on one vocabulary or another."""

import functools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskcheck.cases.grammar import Vocabulary
from maskcheck.cases.json_schema import SchemaCase, parse_schema, simpler_schemas, write_schema
from maskcheck.contracts.json_schema import keywords
from maskcheck.contracts.json_schema.instances import texts_for
from maskcheck.contracts.json_schema.samples import CORE, SAMPLES
from maskcheck.contracts.json_schema.schema_file import read_schemas
from maskcheck.contracts.json_schema.witnesses import plan_for
from maskcheck.kit import CannotCheck, Cases, Scope, Stage, read_tokenizer
from maskcheck.oracle import json_schema

if TYPE_CHECKING:
    from maskcheck.strategies.choices import Chooser

_WALKS = 6
_WALKS_OF_A_GIVEN_SCHEMA = 40
_TEXTS_IN_A_UNIT_OF_COST = 40
_BYTES_IN_A_UNIT_OF_COST = 10_000
_SCHEMA_SHOWN = 400


def case_for(
    schema: str, words: Vocabulary | None = None, *, seed: int = 0, given: bool = False
) -> SchemaCase:
    count = _WALKS_OF_A_GIVEN_SCHEMA if given else _WALKS
    walks = tuple(range(seed * count, (seed + 1) * count))
    return SchemaCase(schema, texts_for(schema), walks, words, given)


def _witness_cases(schema: str, words: Vocabulary | None) -> list[SchemaCase]:
    """They have no walks, which is how `simpler` knows them."""
    return [SchemaCase(schema, texts, (), words, given=True) for texts in plan_for(schema).batches]


def _unsupported(scope: Scope) -> list[str]:
    return [name for name in scope.domain["unsupported"].split(",") if name != "none"]


def fit(case: SchemaCase, scope: Scope) -> SchemaCase | None:
    if case.given or not json_schema.uses(parse_schema(case.schema), _unsupported(scope)):
        return case
    return None


def _stages(words: Vocabulary | None, scope: Scope) -> list[Stage[SchemaCase]]:
    from hypothesis import strategies as st

    from maskcheck.strategies import json_schema as some
    from maskcheck.strategies.choices import BYTES, chooser

    @st.composite
    def cases(draw: st.DrawFn, make: Callable[["Chooser"], Any]) -> SchemaCase:
        choose = chooser(draw)
        # Written out and read again, so that no part of it is shared.
        drawn = parse_schema(write_schema(make(choose)))
        schema = write_schema(json_schema.without(drawn, _unsupported(scope)))
        return case_for(schema, words, seed=choose(BYTES))

    shares = {
        some.scalar: 0.4,
        some.container: 0.3,
        some.combination: 0.1,
        some.reference: 0.1,
        some.nested: 0.1,
    }
    return [Stage(make.__name__, cases(make), share) for make, share in shares.items()]


def _stages_of(cases: Sequence[SchemaCase], scope: Scope) -> list[Stage[SchemaCase]]:
    """Each of the user's schemas once with its texts. Further examples are further walks."""
    from hypothesis import strategies as st

    def with_seed(case: SchemaCase, seed: int) -> SchemaCase:
        walks = random.Random(seed).sample(range(2**32), len(case.walks))
        return replace(case, walks=tuple(walks)) if seed else case

    seeds = st.integers(0, 2**32)
    return [
        # A share of 0 is one example.
        Stage("given", seeds.map(functools.partial(with_seed, case)), 1 if case.walks else 0)
        for case in cases
    ]


def _halves(items: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    if len(items) > 1:
        yield from (items[: len(items) // 2], items[len(items) // 2 :])


def _open_objects(schema: str) -> int:
    nodes = (node for _, node in json_schema.nodes(parse_schema(schema)))
    return sum(
        "properties" in node and node.get("additionalProperties") is not False for node in nodes
    )


def simpler(case: SchemaCase) -> Iterator[SchemaCase]:
    if case.vocabulary:
        yield replace(case, vocabulary=None)
    # The schema goes first, while there is no one text that it must go on failing on.
    open_objects = _open_objects(case.schema)
    for schema in simpler_schemas(parse_schema(case.schema)):
        # Engines have faults of their own on open objects, which the user's schema has ruled out.
        if case.given and _open_objects(schema) > open_objects:
            continue
        if case.given and not case.walks:
            yield from _witness_cases(schema, case.vocabulary)
        else:
            yield replace(case, schema=schema, texts=texts_for(schema), walks=case.walks[:_WALKS])
    if case.texts and case.walks:
        yield from (replace(case, walks=()), replace(case, texts=()))
    by_length = tuple(sorted(case.texts, key=len))
    yield from (replace(case, texts=texts) for texts in _halves(by_length))
    yield from (replace(case, walks=walks) for walks in _halves(case.walks))


def cost(case: SchemaCase) -> int:
    work = 1 + (len(case.texts) + 4 * len(case.walks)) // _TEXTS_IN_A_UNIT_OF_COST
    work += sum(map(len, case.texts)) // _BYTES_IN_A_UNIT_OF_COST
    return work * (30 if case.vocabulary else 1)


def show(case: SchemaCase) -> Iterator[str]:
    is_long = len(case.schema) > _SCHEMA_SHOWN
    yield f"schema {case.schema[:_SCHEMA_SHOWN]}{' ... (see the case file)' if is_long else ''}"
    if case.vocabulary:
        yield str(case.vocabulary)


def _samples(words: Vocabulary | None, scope: Scope) -> Iterator[SchemaCase]:
    return (case_for(schema, words) for schema in dict.fromkeys([*SAMPLES.values(), *CORE]))


CASES = Cases(
    type=SchemaCase,
    stages=functools.partial(_stages, None),
    examples=100,
    show=show,
    aimed=functools.partial(_samples, None),
    shipped=Path(__file__).with_name("cases"),
    simpler=simpler,
    cost=cost,
    conclude=keywords.count_refusals,
)


def cases_from(inputs: Mapping[str, str]) -> Cases[SchemaCase]:
    schemas = read_schemas(inputs["schema"]) if "schema" in inputs else []
    words = read_tokenizer(inputs["tokenizer"]) if "tokenizer" in inputs else None
    if not schemas:
        stages, aimed = functools.partial(_stages, words), functools.partial(_samples, words)
        return replace(CASES, stages=stages, aimed=aimed, examples=40, shipped=None)
    try:
        cases = [case_for(schema, words, given=True) for schema in schemas]
        cases += [case for schema in schemas for case in _witness_cases(schema, words)]
    except RecursionError:
        raise CannotCheck("the schema has too many parts that apply to one value") from None
    return replace(
        CASES,
        stages=functools.partial(_stages_of, cases),
        aimed=lambda scope: (),
        examples=len(schemas),
        shipped=None,
        finds_while_shrinking=False,
        conclude=functools.partial(keywords.conclude, schemas),
    )
