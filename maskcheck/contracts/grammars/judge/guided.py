"""Judges the rows and the fate of each request that was served."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from maskcheck.batch.vocabulary import Vocabulary, quote
from maskcheck.contracts.grammars.call.guided import Outcome, Row, Served
from maskcheck.contracts.grammars.call.rows import listed, picture
from maskcheck.contracts.grammars.case.guided import BROKEN_GRAMMAR, Schedule, Turn
from maskcheck.kit import Fault, Judgement, Scope, Tested, impact
from maskcheck.oracle import guided as oracle


def is_bad_input(one: Served, words: Vocabulary) -> bool:
    """Whether the request's grammar or committed tokens are bad input."""
    in_range = all(0 <= token < words.size for token in one.committed)
    return one.grammar == BROKEN_GRAMMAR or not in_range


def owed_rows(one: Served, words: Vocabulary) -> list[oracle.Row]:
    assert one.grammar is not None
    drafts, banned = one.turn.drafts, one.turn.banned
    tokens, stops = words.tokens, words.stop_tokens
    return list(oracle.rows(one.grammar, tokens, stops, one.committed, drafts, banned))


def _wrong_row(
    name: str, place: str, row: Row, owed: frozenset[int], words: Vocabulary
) -> Iterator[Fault]:
    if wrong := row.kept ^ owed:
        verdict = (
            "masks token {}, but must keep"
            if min(wrong) in owed
            else "keeps token {}, but must mask"
        )
        sentence = f"{place} {verdict.format(words.name(min(wrong)))} it."
        details = (f"kept {listed(row.kept)}   required {listed(owed)}",)
        harm = impact.FORBIDDEN_TOKEN if row.kept - owed else impact.VALID_TOKEN_LOST
        yield Fault(name, sentence, details, picture=picture(row.kept, wrong, words), impact=harm)
    elif row.altered:
        yield Fault(name, f"{place} has a kept logit that was changed.", kind="altered")


def _judge_rows(
    one: Served, owed: Sequence[oracle.Row] | None, speculated: bool, words: Vocabulary
) -> Judgement:
    """`owed` is None for an unguided request. Stops at the first row that is wrong."""
    everything = frozenset(range(words.size)).difference(one.turn.banned)
    for drafting, rows in ((True, one.draft_rows), (False, one.rows)):
        for position, row in enumerate(rows):
            place = f"The {'drafting row' if drafting else 'row'} of slot {one.turn.slot}"
            place += f" after draft {position}" if position else ""
            right = everything if owed is None else owed[position]
            if owed is None:
                name, place = "unguided", f"{place}, which has no grammar,"
            elif right == "unspecified":
                continue
            elif isinstance(right, str):
                name = "draft-dead-end" if drafting or position else "dead-end"
                place += f", {'at' if right == 'dead' else 'past'} a dead end,"
            elif position:
                name = "draft-rows"
            else:
                after_drafts = speculated or (not drafting and len(one.draft_rows) > 1)
                name = "rollback" if after_drafts else "rows"
                place += f", after {quote(words.text(one.committed))},"
            kept = everything if isinstance(right, str) else right
            yield Tested(name)
            if faults := list(_wrong_row(name, place, row, kept, words)):
                yield from faults
                return


def _judge_fate(one: Served, owed: Sequence[oracle.Row], words: Vocabulary) -> Judgement:
    """Whether a guided request, whose rows were right, failed when and only when it had to."""
    slot, failed = f"Slot {one.turn.slot}", one.failure is not None
    reason = (f"reason given: {one.failure}",)
    drafts, last = one.tokens[:-1], one.tokens[-1]
    if owed[0] == "dead":
        yield Tested("dead-end")
        if not one.failed_in_mask:
            text = quote(words.text(one.committed))
            sentence = f"{slot} has no valid token after {text}, but `mask` did not fail it."
            yield Fault("dead-end", sentence, kind="lives")
        elif not one.failure:
            yield Fault("dead-end", f"{slot} failed without a reason.", kind="no-reason")
    elif one.failed_in_mask and "dead" in owed:
        sentence = f"{slot} failed for a dead end among its drafts, before any was verified."
        yield Fault("draft-dead-end", sentence, reason, "fails")
    elif one.failed_in_mask:
        yield Fault("isolation", f"{slot} failed, though it has a valid token.", reason)
    elif "dead" in owed[: len(one.tokens)]:
        yield Tested("commits")
        if not failed:
            dead = owed.index("dead")
            text = quote(words.text([*one.committed, *drafts[:dead]]))
            token = words.name(one.tokens[dead])
            sentence = f"{slot} committed token {token} at a dead end, after {text}, and lives."
            yield Fault("commits", sentence)
    elif 0 <= last < words.size:
        name = "draft-dead-end" if "dead" in owed else "isolation"
        yield Tested(name)
        if failed and not _ends_dead(one, words):
            sentence = f"{slot} failed, though its tokens {one.tokens} are valid."
            yield Fault(name, sentence, reason, "fails")


def _ends_dead(one: Served, words: Vocabulary) -> bool:
    """Whether the request is bound to fail in its next step, so that it may as well fail now."""
    after = replace(one, committed=(*one.committed, *one.tokens), turn=Turn(one.turn.slot, 0))
    return one.tokens[-1] not in words.stop_tokens and owed_rows(after, words) == ["dead"]


def _judge_request(one: Served, speculated: bool, words: Vocabulary) -> Judgement:
    slot = one.turn.slot
    if one.grammar is None:
        yield from _judge_rows(one, None, False, words)
        yield Tested("isolation")
        if one.failure is not None:
            sentence = f"Slot {slot} has no grammar, but failed."
            yield Fault("isolation", sentence, (f"reason given: {one.failure}",))
    elif is_bad_input(one, words):
        yield Tested("bad-input")
        if not (one.failed_in_mask and one.failure):
            cause = (
                "grammar does not compile"
                if one.grammar == BROKEN_GRAMMAR
                else "last token is out of range"
            )
            yield Fault("bad-input", f"Slot {slot}'s {cause}, but it did not fail with a reason.")
    else:
        owed = owed_rows(one, words)
        # The rows of a request that was failed without cause are beside the point.
        uncalled_for = one.failed_in_mask and owed[0] != "dead"
        on_rows = [] if uncalled_for else list(_judge_rows(one, owed, speculated, words))
        yield from on_rows
        if not any(isinstance(said, Fault) for said in on_rows):
            yield from _judge_fate(one, owed, words)


def _judge_logits(one: Served) -> Judgement:
    """What holds for any request, even one that has gone wrong before."""
    yield Tested("support")
    if one.strayed:
        yield Fault("isolation", "Memory beside the logits changed.", kind="memory")
    if any(row.sample is None for row in (*one.draft_rows, *one.rows)):
        sentence = f"A row of slot {one.turn.slot} has no finite logit left, so softmax gives NaN."
        yield Fault("support", sentence)


def judge(
    case: Schedule, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Judgement:
    """A request is judged up to its first fault. The others go on being judged."""
    gone_wrong: set[int] = set()
    speculated: set[int] = set()
    for number, step in enumerate(outcome, start=1):
        for one in step:
            judgement = list(_judge_logits(one))
            if one.request not in gone_wrong:
                judgement += _judge_request(one, one.request in speculated, case.vocabulary)
            if one.turn.drafts:
                speculated.add(one.request)
            for said in judgement:
                if isinstance(said, Fault):
                    gone_wrong.add(one.request)
                    yield replace(said, details=(f"in batch {number}", *said.details))
                else:
                    yield said
