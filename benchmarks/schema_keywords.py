"""Writes reports/json-schema.md: what each installed engine does with each schema keyword.

python -m benchmarks.schema_keywords
"""

from pathlib import Path

from maskcheck import registry
from maskcheck.constraints.schemas import parse_schema
from maskcheck.constraints.verdict.evidence import evidence_of
from maskcheck.contracts.schemas.aimed import SAMPLES
from maskcheck.contracts.schemas.contract import JSON_SCHEMA
from maskcheck.contracts.schemas.strategy.cases import case_for
from maskcheck.corpus import known
from maskcheck.kit import Fault, Scope
from maskcheck.oracle import json_schema

PAGE = Path(__file__).parent.parent / "reports" / "json-schema.md"
SCOPE = Scope({"unsupported": "none", "owed": "usual"}, frozenset(), frozenset())
INTRODUCTION = """\
# JSON schema keywords, by engine

Each row is [one plain schema](../maskcheck/contracts/schemas/aimed.py) for a keyword,
checked on a CPU with the default vocabulary and each engine's default options. Your schema may fare
otherwise, so [check it](../docs/reference/contracts/json-schema.md).
`python -m benchmarks.schema_keywords` writes this page.

| word | meaning |
| --- | --- |
| enforced | No text that breaks the schema finished, and every usual valid one did. |
| refused | The engine rejects the schema when it compiles it. |
| ignored | Texts that break the keyword finish. |
| wrong | It is enforced in part, a valid text cannot be generated, or output is not JSON. |
| (gap) | The engine's documentation, source or log says that it does not support this. |
| **bold** | A fault: nothing warns of it. Its [finding](../docs/findings/index.md) is named. |

The findings {everywhere}
show in any schema with a number, a free string or an open object,
so they count only in their own rows.
"""
# Each of these would mark most rows of its engine, and hide what the row is about.
ONLY_IN_ROW = {
    "xgrammar-schema-surrogate": "type (string)",
    "outlines-token-past-a-match": "type (number)",
    "xgrammar-schema-escaped-key": "additionalProperties (beside properties)",
    "llguidance-schema-escaped-key": "additionalProperties (beside properties)",
}


def cell(name, target, bundled, excuses):
    case = case_for(SAMPLES[name])
    outcome = JSON_SCHEMA.call(target, case, SCOPE, "cpu")
    if outcome.refusal:
        return "refused"
    faults, causes = [], set()
    for fault in JSON_SCHEMA.judge(case, outcome, SCOPE, {}):
        if isinstance(fault, Fault):
            cause = next((one.id for one in excuses if one.excuses(case, outcome, fault)), None)
            if ONLY_IN_ROW.get(cause, name) == name:
                faults.append(fault)
                causes.add(cause)
    seen = evidence_of(case.schema, outcome)
    enforced = {place.keyword for place in seen.stopped} if seen.has_valid_text else set()
    ignored = {place.keyword for place in seen.passed} - enforced
    if not faults and not ignored:
        return "enforced"
    word = "ignored" if all(fault.kind in ignored for fault in faults) else "wrong"
    gaps = bundled.adapter.domain.get("unsupported", "").split(",")
    if not faults or json_schema.uses(parse_schema(case.schema), gaps):
        return f"{word} (gap)"
    return " ".join([f"**{word}**", *(f"`{cause}`" for cause in sorted(filter(None, causes)))])


def page():
    every = known.read_all(registry.known_files())
    columns = {"keyword": list(SAMPLES)}
    for name, bundled in registry.bundled(JSON_SCHEMA.name).items():
        if not bundled.why_unavailable():
            target = bundled.adapter.load()
            excuses = [one for one in every if one.applies(JSON_SCHEMA.name, name)]
            columns[bundled.version] = [cell(row, target, bundled, excuses) for row in SAMPLES]
    rows = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    everywhere = ", ".join(f"`{name}`" for name in ONLY_IN_ROW)
    return f"{INTRODUCTION.format(everywhere=everywhere)}\n{table}"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
