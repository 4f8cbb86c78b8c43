"""guided-decoder: each request of a batch gets its grammar's rows, and fails alone at a dead end.

decoder = target(tokens, stop_tokens, vocab_size, slots, max_draft)
decoder.admit(slot, grammar); decoder.release(slot)
decoder.mask_draft(logits, {slot: drafts so far}); decoder.rollback_drafts()
decoder.mask(logits, {slot: drafts}) -> {slot: reason}
decoder.commit({slot: tokens}) -> {slot: reason}
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from maskcheck.cases import grammar_simpler
from maskcheck.cases.grammar import Vocabulary, quote
from maskcheck.cases.guided import BROKEN_GRAMMAR, Admit, Finish, Schedule, Step, Turn
from maskcheck.contracts.base import (
    RUNS,
    Contract,
    Failure,
    Option,
    Property,
    Scope,
    Signature,
    Stage,
)
from maskcheck.contracts.grammar_rows import listed, picture
from maskcheck.contracts.guided_engine import Outcome, Row, Served, serve
from maskcheck.oracle import guided as oracle


def _is_bad(one: Served, words: Vocabulary) -> bool:
    """Whether the request's grammar or committed tokens are bad input."""
    in_range = all(0 <= token < words.size for token in one.committed)
    return one.grammar == BROKEN_GRAMMAR or not in_range


def _owed(one: Served, words: Vocabulary) -> list[oracle.Row]:
    assert one.grammar is not None
    drafts, banned = one.turn.drafts, one.turn.banned
    tokens, stops = words.tokens, words.stop_tokens
    return list(oracle.rows(one.grammar, tokens, stops, one.committed, drafts, banned))


def _wrong_row(
    name: str, place: str, row: Row, owed: frozenset[int], words: Vocabulary
) -> Iterator[Failure]:
    if wrong := row.kept ^ owed:
        verdict = (
            "masks token {}, but must keep"
            if min(wrong) in owed
            else "keeps token {}, but must mask"
        )
        sentence = f"{place} {verdict.format(words.name(min(wrong)))} it."
        details = (f"kept {listed(row.kept)}   required {listed(owed)}",)
        yield Failure(name, sentence, details, picture=picture(row.kept, wrong, words))
    elif row.altered:
        yield Failure(name, f"{place} has a kept logit that was changed.", kind="altered")


def _judge_rows(
    one: Served, owed: Sequence[oracle.Row] | None, speculated: bool, words: Vocabulary
) -> Iterator[Failure]:
    """`owed` is None for an unguided request. Stops at the first row that is wrong."""
    everything = frozenset(range(words.size)).difference(one.turn.banned)
    for drafting, rows in ((True, one.draft_rows), (False, one.rows)):
        for position, row in enumerate(rows):
            place = f"The {'drafting ' * drafting}row of slot {one.turn.slot}"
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
            if failures := list(_wrong_row(name, place, row, kept, words)):
                yield from failures
                return


def _judge_fate(one: Served, owed: Sequence[oracle.Row], words: Vocabulary) -> Iterator[Failure]:
    """Whether a guided request, whose rows were right, failed when and only when it had to."""
    slot, failed = f"Slot {one.turn.slot}", one.failure is not None
    reason = (f"reason given: {one.failure}",)
    drafts, last = one.tokens[:-1], one.tokens[-1]
    if owed[0] == "dead":
        if not one.failed_in_mask:
            text = quote(words.text(one.committed))
            sentence = f"{slot} has no valid token after {text}, but `mask` did not fail it."
            yield Failure("dead-end", sentence, kind="lives")
        elif not one.failure:
            yield Failure("dead-end", f"{slot} failed without a reason.", kind="no-reason")
    elif one.failed_in_mask and "dead" in owed:
        sentence = f"{slot} failed for a dead end among its drafts, before any was verified."
        yield Failure("draft-dead-end", sentence, reason, "fails")
    elif one.failed_in_mask:
        yield Failure("isolation", f"{slot} failed, though it has a valid token.", reason)
    elif "dead" in owed[: len(one.tokens)]:
        if not failed:
            dead = owed.index("dead")
            text = quote(words.text([*one.committed, *drafts[:dead]]))
            token = words.name(one.tokens[dead])
            sentence = f"{slot} committed token {token} at a dead end, after {text}, and lives."
            yield Failure("commits", sentence)
    elif failed and 0 <= last < words.size and not _ends_dead(one, words):
        name = "draft-dead-end" if "dead" in owed else "isolation"
        yield Failure(
            name, f"{slot} failed, though its tokens {one.tokens} are valid.", reason, "fails"
        )


def _ends_dead(one: Served, words: Vocabulary) -> bool:
    """Whether the request is bound to fail in its next step, so that it may as well fail now."""
    after = replace(one, committed=(*one.committed, *one.tokens), turn=Turn(one.turn.slot, 0))
    return one.tokens[-1] not in words.stop_tokens and _owed(after, words) == ["dead"]


def _judge_request(one: Served, speculated: bool, words: Vocabulary) -> Iterator[Failure]:
    slot = one.turn.slot
    if one.grammar is None:
        yield from _judge_rows(one, None, False, words)
        if one.failure is not None:
            sentence = f"Slot {slot} has no grammar, but failed."
            yield Failure("isolation", sentence, (f"reason given: {one.failure}",))
    elif _is_bad(one, words):
        if not (one.failed_in_mask and one.failure):
            cause = (
                "grammar does not compile"
                if one.grammar == BROKEN_GRAMMAR
                else "last token is out of range"
            )
            yield Failure("bad-input", f"Slot {slot}'s {cause}, but it did not fail with a reason.")
    else:
        owed = _owed(one, words)
        # The rows of a request that was failed without cause are beside the point.
        uncalled_for = one.failed_in_mask and owed[0] != "dead"
        wrong = [] if uncalled_for else list(_judge_rows(one, owed, speculated, words))
        yield from wrong or _judge_fate(one, owed, words)


def judge(
    case: Schedule, outcome: Outcome, scope: Scope, conventions: Mapping[str, str]
) -> Iterator[Failure]:
    """A request is judged up to its first failure. The others go on being judged."""
    lost: set[int] = set()
    speculated: set[int] = set()
    for number, step in enumerate(outcome, start=1):
        for one in step:
            failures = []
            if one.strayed:
                failures.append(
                    Failure("isolation", "Memory beside the logits changed.", kind="memory")
                )
            if any(row.sample is None for row in (*one.draft_rows, *one.rows)):
                sentence = (
                    f"A row of slot {one.turn.slot} has no finite logit left, so softmax gives NaN."
                )
                failures.append(Failure("support", sentence))
            if one.request not in lost:
                failures += _judge_request(one, one.request in speculated, case.vocabulary)
            if failures:
                lost.add(one.request)
            if one.turn.drafts:
                speculated.add(one.request)
            for failure in failures:
                yield replace(failure, details=(f"in batch {number}", *failure.details))


def reached(case: Schedule, outcome: Outcome) -> set[str]:
    words, tags = case.vocabulary, set()
    previous: dict[int, Served] = {}
    for step in outcome:
        dead = False
        for one in step:
            before, previous[one.turn.slot] = previous.get(one.turn.slot), one
            if (
                before
                and before.request == one.request
                and before.turn.drafts
                and not one.turn.drafts
            ):
                tags.add("drafts-fall-to-none")
            if one.grammar is None:
                if before and before.grammar is not None:
                    tags.add("slot-reused-unguided")
                if any(other.grammar is not None for other in step):
                    tags.add("unguided-beside-guided")
            elif _is_bad(one, words):
                tags.add("bad-input")
            elif max(one.committed, default=0) < len(words.tokens):
                owed = _owed(one, words)
                tags |= _reached_by(one, owed, words)
                dead |= owed[0] == "dead"
        if dead and any(one.grammar is not None and one.failure is None for one in step):
            tags.add("dead-end-beside-healthy")
    return tags


def _reached_by(one: Served, owed: Sequence[oracle.Row], words: Vocabulary) -> set[str]:
    dead = owed.index("dead") if "dead" in owed else None
    unbanned = replace(one, turn=replace(one.turn, banned=()))
    offered = [
        (t, row) for t, row in zip(one.turn.drafts, owed, strict=False) if not isinstance(row, str)
    ]
    tags = {
        "dead-end-regular": dead == 0,
        "dead-end-drafting": dead is not None and 0 < dead < len(one.draft_rows),
        "dead-end-later-position": bool(dead),
        "dead-end-verified": dead is not None and 0 < dead < len(one.tokens),
        "dead-end-by-ban": dead is not None and _owed(unbanned, words)[dead] != "dead",
        "draft-rejected": any(token not in row for token, row in offered),
        "draft-stops": any(token in row and token in words.stop_tokens for token, row in offered),
    }
    return {tag for tag, seen in tags.items() if seen}


def stages(scope: Scope) -> list[Stage[Schedule]]:
    from maskcheck.strategies.guided import schedules

    def stage(name: str, slots: int, steps: int, max_draft: int, share: float) -> Stage[Schedule]:
        cases = schedules(
            slots=slots,
            steps=steps,
            max_draft=max_draft,
            drafts=scope.domain["drafts"],
            bans=scope.domain["bans"] == "any",
            bad_input="bad-input" in scope.properties,
        )
        return Stage(name, cases, share)

    return [stage("alone", 1, 5, 3, 0.3), stage("pair", 2, 4, 3, 0.4), stage("batch", 4, 5, 4, 0.3)]


def adapt(case: Schedule, scope: Scope) -> Schedule | None:
    size, turns = case.vocabulary.size, case.turns
    uses = {
        "drafts": any(turn.drafts for turn in turns),
        "loop": any(isinstance(event, Step) and event.drafting for event in case.events),
        "bans": any(turn.banned for turn in turns),
        "bad-input": any(not 0 <= turn.token < size for turn in turns)
        or any(isinstance(e, Admit) and e.grammar == BROKEN_GRAMMAR for e in case.events),
    }
    lacks = {
        "drafts": scope.domain["drafts"] == "none",
        "loop": scope.domain["drafts"] != "any",
        "bans": scope.domain["bans"] == "none",
        "bad-input": "bad-input" not in scope.properties,
    }
    return None if any(uses[key] and lacks[key] for key in uses) else case


def _show_turn(turn: Turn) -> str:
    drafts = f" drafts {list(turn.drafts)}" if turn.drafts else ""
    bans = f" bans {list(turn.banned)}" if turn.banned else ""
    return f"slot {turn.slot}{drafts}{bans} wants {[*turn.drafts[: turn.agree], turn.token]}"


def show(case: Schedule) -> Iterator[str]:
    yield str(case.vocabulary)
    for event in case.events:
        if isinstance(event, Admit):
            grammar = "no grammar" if event.grammar is None else event.grammar.replace("\n", " ; ")
            yield f"admit to slot {event.slot}: {grammar}"
        elif isinstance(event, Finish):
            yield f"finish slot {event.slot}"
        else:
            yield f"{'draft and ' * event.drafting}step: {'; '.join(map(_show_turn, event.turns))}"


CONTRACT = Contract(
    name="guided-decoder",
    summary="Each request of a batch gets its grammar's rows, and fails alone at a dead end.",
    case_type=Schedule,
    signature=Signature(("tokens", "stop_tokens", "vocab_size", "slots", "max_draft"), ("device",)),
    properties=(
        RUNS,
        Property("rows", "A guided row keeps exactly the tokens that the grammar allows."),
        Property("unguided", "The rows of a request with no grammar are left alone."),
        Property("draft-rows", "The row after a valid draft is that of the text with the draft."),
        Property("rollback", "After drafts, the rows are those of exactly the committed tokens."),
        Property("support", "No row that reaches softmax is all -inf."),
        Property("dead-end", "A request with no valid token fails, with its row left unguided."),
        Property("draft-dead-end", "A dead end among drafts unguides the rest, and fails nothing."),
        Property(
            "commits", "A request fails in the step in which verification reaches a dead end."
        ),
        Property("isolation", "No request fails without a cause of its own."),
        Property("bad-input", "A broken grammar or a token out of range fails that request."),
    ),
    examples=400,
    stages=stages,
    call=serve,
    judge=judge,
    show=show,
    domain={
        "drafts": Option(("any", "verified", "none"), "`verified` leaves out the drafting loop."),
        "bans": Option(("any", "none"), "Whether the engine masks some tokens itself."),
    },
    adapt=adapt,
    simpler=grammar_simpler.schedules,
    reached=reached,
)
