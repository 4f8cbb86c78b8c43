"""Simpler json-schema cases, boldest first."""

from collections.abc import Iterator
from dataclasses import replace

from maskcheck.constraints.texts.instances import texts_for
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.shrink.drawn import simpler_schemas
from maskcheck.contracts.schemas.shrink.given import pruned
from maskcheck.contracts.schemas.shrink.parts import halves
from maskcheck.contracts.schemas.strategy.cases import WALKS


def simpler(case: SchemaCase) -> Iterator[SchemaCase]:
    if case.vocabulary:
        yield replace(case, vocabulary=None)
    if case.detours:
        yield replace(case, detours=False)
    if case.given:
        # A large schema is slow to make texts for, so the one text that fails is found first.
        yield from _with_fewer_texts(case)
        yield from pruned(case)
        return
    # The schema goes first, while there is no one text that it must go on failing on.
    for schema in simpler_schemas(case.parsed):
        yield replace(case, schema=schema, texts=texts_for(schema), walks=case.walks[:WALKS])
    yield from _with_fewer_texts(case)


def _with_fewer_texts(case: SchemaCase) -> Iterator[SchemaCase]:
    if case.texts and case.walks:
        yield from (replace(case, walks=()), replace(case, texts=()))
    by_length = sorted(case.texts, key=len)
    yield from (replace(case, texts=tuple(texts)) for texts in halves(by_length))
    yield from (replace(case, walks=tuple(walks)) for walks in halves(case.walks))
