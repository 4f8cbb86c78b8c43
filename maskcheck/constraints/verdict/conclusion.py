"""The lines that lead the verdict on a user's schemas: their own keywords, each by its path."""

from collections.abc import Iterator, Mapping, Sequence

from maskcheck.constraints.limits import MAX_TEXT_BYTES
from maskcheck.constraints.validator.lazy import validator_for
from maskcheck.constraints.verdict.evidence import Evidence
from maskcheck.constraints.verdict.readings import shown
from maskcheck.constraints.verdict.remedies import Offer, Remedies
from maskcheck.constraints.verdict.statuses import Ruling, Status, rulings
from maskcheck.model.contract import Conclusion
from maskcheck.oracle.json_schema import Place

TOO_SLOW = "the target was too slow for all the texts; raise --timeout"
_PLACES_SHOWN = 3
_UNTESTED_SHOWN = 20


def conclude(
    schemas: Mapping[str, str],
    evidence: Sequence[Evidence],
    offer: Offer | None = None,
    *,
    longest_text: int = MAX_TEXT_BYTES,
) -> Conclusion:
    """`schemas` has the text of each, with its name. Without `offer`, no rewrite is tried."""
    names = schemas if len(schemas) > 1 else dict.fromkeys(schemas, "")
    seen = {schema: [one for one in evidence if one.schema == schema] for schema in schemas}
    every = [ruling for schema in schemas for ruling in rulings(schema, seen[schema])]
    remedies = Remedies(seen, offer) if offer else None
    lines: list[str] = []
    for status in Status:
        by_keyword: dict[str, list[Ruling]] = {}
        for ruling in (one for one in every if one.status is status):
            by_keyword.setdefault(ruling.place.keyword, []).append(ruling)
        for alike in by_keyword.values():
            lines += _lines(alike, names, remedies)
    unread = [_named(place, names[one]) for one in schemas for place in validator_for(one).unread()]
    if unread:
        lines.append(f"without effect in the schema's draft: {_first(unread, _PLACES_SHOWN)}")
    problems = [
        f"{names[schema]}: {problem}" if names[schema] else problem
        for schema in schemas
        for problem in _problems(seen[schema])
    ]
    untested = [_named(r.place, names[r.schema]) for r in every if r.status is Status.NOT_TESTED]
    if untested and not problems:
        size = f"{longest_text:,} bytes" if longest_text % 1024 else f"{longest_text >> 10} KiB"
        problems.append(
            f"not tested: {_first(untested, _UNTESTED_SHOWN)}; no text of up to "
            f"{size} was found that tests just that"
        )
    return Conclusion(tuple(lines), tuple(problems))


def _lines(
    alike: Sequence[Ruling], names: Mapping[str, str], remedies: Remedies | None
) -> Iterator[str]:
    """For the places where one keyword fares in one way."""
    status, keyword = alike[0].status, alike[0].place.keyword
    places = [names[one.schema] + one.place.pointer for one in alike]
    examples = [one for one in alike if one.example is not None]
    clearest = min(examples, key=lambda one: len(one.example or b""), default=alike[0])
    if status in (Status.ENFORCED, Status.NOT_TESTED):
        stops = f", which stops {shown(clearest.example)}" if clearest.example else ""
        yield f"{status.value}: {keyword} ({_first(places, _PLACES_SHOWN)}){stops}"
        return
    # Each of these is something to change, so none is left out.
    yield f"{status.value}: {keyword} ({', '.join(places)})"
    if clearest.example is not None:
        yield f"  it lets through {shown(clearest.example)}"
    if remedies and (remedy := remedies.for_ruling(clearest)):
        where = names[clearest.schema] + remedy.pointer
        yield f"  it is enforced if you {remedy.words} at {where}{remedy.shown}"


def _problems(seen: Sequence[Evidence]) -> list[str]:
    """Why the verdict on one schema is no pass, even if nothing was found."""
    refusals = [one.refusal for one in seen if one.refusal]
    problems = [f"the target refuses the schema: {reason}" for reason in refusals[:1]]
    slow = (pattern for one in seen for pattern in one.slow_patterns)
    problems += [f"the pattern {pattern!r:.80} is too slow to judge in full" for pattern in slow]
    if any(one.ran_out_of_time for one in seen):
        problems.append(TOO_SLOW)
    if not problems and not any(one.has_valid_text for one in seen):
        cause = "the schema may have none, or only long ones"
        if any(one.rejects_a_token for one in seen):
            cause = "the target rejects a token that it allows"
        problems.append(f"no valid text was generated; {cause}")
    return list(dict.fromkeys(problems))


def _named(place: Place, schema_name: str) -> str:
    return f"{place.keyword} ({schema_name}{place.pointer})"


def _first(names: list[str], most: int) -> str:
    more = [f"{len(names) - most} more"] if len(names) > most else []
    return ", ".join(names[:most] + more)
