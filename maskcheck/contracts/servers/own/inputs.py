"""Cases from the user's schemas and grammars, and what a check of them concludes."""

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from hypothesis import strategies as st

from maskcheck.constraints.grammar_file import GRAMMAR_HELP, Written, read_grammars
from maskcheck.constraints.limits import MAX_TEXTS
from maskcheck.constraints.schema_file import read_schemas
from maskcheck.constraints.verdict import conclusion
from maskcheck.constraints.verdict.evidence import Evidence, evidence_of
from maskcheck.constraints.verdict.outcome import Outcome
from maskcheck.contracts.servers.case import ServerCase
from maskcheck.contracts.servers.own.call import Recited
from maskcheck.contracts.servers.own.case import Recital
from maskcheck.contracts.servers.own.judge import COMPLETE, SOUND, answered, as_schema_outcome
from maskcheck.contracts.servers.own.reciter import FIELD_NAMES
from maskcheck.contracts.servers.own.sentences import texts_for
from maskcheck.contracts.servers.own.values import batches_for
from maskcheck.kit import Cases, Conclusion, OwnInput, Stage
from maskcheck.notations import read
from maskcheck.probe import echo

NAMES = ("schema", *GRAMMAR_HELP)


@dataclass(frozen=True)
class GrammarEvidence:
    recital: Recital
    recited: Recited


def asks_for_a_recital(inputs: Mapping[str, str]) -> bool:
    return not inputs.keys().isdisjoint(NAMES)


def cases_from(usual: Cases[ServerCase], inputs: Mapping[str, str]) -> Cases[ServerCase]:
    if not asks_for_a_recital(inputs):
        return usual
    schemas = read_schemas(inputs["schema"]) if "schema" in inputs else {}
    # A share of 0 is one example. Further examples are further sentences, drawn by their seed.
    seeds = st.integers(0, 2**32)
    stages = [
        Stage("grammar", seeds.map(functools.partial(_grammar_case, written)), 1)
        for written in read_grammars(inputs)
    ]
    for schema, name in schemas.items():
        for texts in batches_for(schema):
            case = _schema_case(schema, texts, name if len(schemas) > 1 else "")
            stages.append(Stage("schema", st.just(case), 0 if stages else 1))
    return replace(
        usual,
        stages=lambda scope: stages,
        aimed=lambda scope: (),
        examples=len(stages),
        shipped=None,
        finds_while_shrinking=False,
        own_input=OwnInput(
            properties=(SOUND, COMPLETE),
            evidence=_evidence,
            conclude=functools.partial(_conclude, schemas),
        ),
    )


def _schema_case(schema: str, texts: Sequence[bytes], name: str = "") -> ServerCase:
    recitable = itertools.islice(filter(echo.can_recite, texts), MAX_TEXTS)
    return ServerCase((), recital=Recital("schema", schema, tuple(recitable), name))


def _grammar_case(written: Written, seed: int) -> ServerCase:
    texts = texts_for(read(written.text, written.notation), seed)
    return ServerCase((), recital=Recital(written.notation, written.text, texts, written.name))


def _evidence(case: ServerCase, recited: Recited) -> Iterator[Evidence | GrammarEvidence]:
    if case.recital and case.recital.notation == "schema":
        yield evidence_of(case.recital.source, as_schema_outcome(case.recital.source, recited))
    elif case.recital:
        yield GrammarEvidence(case.recital, recited)


def _conclude(
    schemas: Mapping[str, str],
    seen: Sequence[Evidence | GrammarEvidence],
    ask: Callable[[ServerCase], Recited | None],
) -> Conclusion:
    def offer(schema: str, texts: Sequence[bytes]) -> Outcome | None:
        recited = ask(_schema_case(schema, texts))
        return None if recited is None or recited.refusal else as_schema_outcome(schema, recited)

    of_schemas = [one for one in seen if isinstance(one, Evidence)]
    parts = [conclusion.conclude(schemas, of_schemas, offer, longest_text=echo.LONGEST_TEXT)]
    by_name: dict[str, list[GrammarEvidence]] = {}
    for one in seen:
        if isinstance(one, GrammarEvidence):
            by_name.setdefault(one.recital.name, []).append(one)
    parts += map(_conclude_on_grammar, by_name.values())
    lines = tuple(line for part in parts for line in part.lines)
    return Conclusion(lines, tuple(problem for part in parts for problem in part.problems))


def _conclude_on_grammar(seen: Sequence[GrammarEvidence]) -> Conclusion:
    recital, first = seen[0].recital, seen[0].recited
    if first.refusal:
        return Conclusion((), (f"the server refuses {recital.name}: {first.refusal}",))
    finished = {one.text: one.is_finished for case in seen for one in answered(case.recited)}
    valid = [did for text, did in finished.items() if recital.grammar.owed.contains(text)]
    wrong = [did for text, did in finished.items() if not recital.grammar.permitted.contains(text)]
    names = FIELD_NAMES[recital.notation]
    field = first.field or names[0]
    if first.field is None and all(wrong):
        line = f"ignored: {recital.name}; none of these fields has an effect: {', '.join(names)}"
        return Conclusion((line,))
    line = (
        f"{recital.name}, sent as {field}: {sum(valid)} of {len(valid)} valid texts "
        f"finished, and {len(wrong) - sum(wrong)} of {len(wrong)} invalid ones were stopped"
    )
    problem = f"no text of {recital.name} that the echo probe can say was generated"
    return Conclusion((line,), () if any(valid) else (problem,))
