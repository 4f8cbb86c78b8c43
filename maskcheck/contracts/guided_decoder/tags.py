"""What a schedule reached. Reports count these tags."""

from collections.abc import Sequence
from dataclasses import replace

from maskcheck.cases.grammar import Vocabulary
from maskcheck.cases.guided import Schedule
from maskcheck.contracts.guided_decoder.call import Outcome, Served
from maskcheck.contracts.guided_decoder.judge import is_bad_input, owed_rows
from maskcheck.oracle import guided as oracle


def schedule_tags(case: Schedule, outcome: Outcome) -> set[str]:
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
            elif is_bad_input(one, words):
                tags.add("bad-input")
            elif max(one.committed, default=0) < len(words.tokens):
                owed = owed_rows(one, words)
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
        "dead-end-by-ban": dead is not None and owed_rows(unbanned, words)[dead] != "dead",
        "draft-rejected": any(token not in row for token, row in offered),
        "draft-stops": any(token in row and token in words.stop_tokens for token, row in offered),
    }
    return {tag for tag, seen in tags.items() if seen}
