"""Cases from the user's schemas, or from drawn ones on the user's vocabulary."""

import functools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hypothesis import strategies as st

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.constraints.schema_file import read_schemas
from maskcheck.constraints.verdict.conclusion import conclude
from maskcheck.constraints.verdict.evidence import Evidence, evidence_of
from maskcheck.constraints.verdict.outcome import Outcome
from maskcheck.constraints.verdict.readings import readings
from maskcheck.contracts.schemas.aimed import aimed_cases
from maskcheck.contracts.schemas.case import SchemaCase
from maskcheck.contracts.schemas.strategy.cases import WALKS, case_for, stages, witness_cases
from maskcheck.kit import (
    CannotCheck,
    Cases,
    Conclusion,
    Fault,
    OwnInput,
    Scope,
    Stage,
    read_tokenizer,
)


def _stages_of(cases: Sequence[SchemaCase], scope: Scope) -> list[Stage[SchemaCase]]:
    """Each of the user's schemas once with its texts. Further examples are further walks."""

    def with_seed(case: SchemaCase, seed: int) -> SchemaCase:
        walks = random.Random(seed).sample(range(2**32), len(case.walks))
        return replace(case, walks=tuple(walks)) if seed else case

    seeds = st.integers(0, 2**32)
    return [
        # A share of 0 is one example.
        Stage("given", seeds.map(functools.partial(with_seed, case)), 1 if case.walks else 0)
        for case in cases
    ]


def cases_from(usual: Cases[SchemaCase], inputs: Mapping[str, str]) -> Cases[SchemaCase]:
    schemas = read_schemas(inputs["schema"]) if "schema" in inputs else {}
    words = read_tokenizer(inputs["tokenizer"]) if "tokenizer" in inputs else None
    if not schemas:
        return replace(
            usual,
            stages=functools.partial(stages, words=words),
            aimed=functools.partial(aimed_cases, words=words),
            examples=40,
            shipped=None,
        )
    try:
        cases = [case_for(schema, words, given=True) for schema in schemas]
        cases += [case for schema in schemas for case in witness_cases(schema, words)]
    except RecursionError:
        raise CannotCheck("the schema has too many parts that apply to one value") from None
    if len(schemas) > 1:
        cases = [replace(case, name=schemas[case.schema]) for case in cases]
    return replace(
        usual,
        stages=functools.partial(_stages_of, cases),
        aimed=lambda scope: (),
        examples=len(schemas),
        shipped=None,
        finds_while_shrinking=False,
        own_input=OwnInput(
            excusable=_breaks_no_constraint,
            evidence=lambda case, outcome: [evidence_of(case.schema, outcome)],
            conclude=functools.partial(_conclude, schemas, words),
        ),
    )


def _breaks_no_constraint(case: SchemaCase, outcome: Outcome | None, fault: Fault) -> bool:
    """A constraint that an ordinary text can break is what the user asked about, known or not."""
    if outcome is None or fault.property != "sound":
        return outcome is not None
    return not any(one.is_plainly_spelled for one in readings(outcome) if one.row == fault.row)


def _conclude(
    schemas: Mapping[str, str],
    words: Vocabulary | None,
    evidence: Sequence[Evidence],
    ask: Callable[[SchemaCase], Outcome | None],
) -> Conclusion:
    def offer(schema: str, texts: Sequence[bytes]) -> Outcome | None:
        return ask(SchemaCase(schema, tuple(texts), tuple(range(WALKS)), words, given=True))

    return conclude(schemas, evidence, offer)
