"""What a walk or a schedule reached. Reports count these tags."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from maskcheck.batch.vocabulary import Vocabulary
from maskcheck.contracts.grammars.call import matcher
from maskcheck.contracts.grammars.call.guided import Outcome, Served
from maskcheck.contracts.grammars.call.rows import allowed
from maskcheck.contracts.grammars.case.guided import Schedule
from maskcheck.contracts.grammars.case.matcher import MatcherCase
from maskcheck.contracts.grammars.judge.guided import is_bad_input, owed_rows
from maskcheck.kit import Conclusion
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


def matcher_tags(case: MatcherCase, outcome: matcher.Outcome) -> set[str]:
    words, sentences, looks = case.vocabulary, case.reading.permitted, outcome.looks
    tags = {
        "refused": not looks,
        "compiled": bool(looks),
        "unfinishable-rule": not sentences.all_finish,
        "padding": words.size > len(words.tokens),
        "second-word": len(words.tokens) > 32,
        "rejected-token": any(look.after == "reject" for look in looks),
        "rollback": any(look.after == "rollback" for look in looks),
        "rollback-over-stop": any(
            look.token in words.stop_tokens and look.after == "accept" for look in looks[:-1]
        ),
    }
    found = {tag for tag, seen in tags.items() if seen}
    for text in {words.text(look.history) for look in looks if look.row is not None}:
        if not allowed(sentences, text, words):
            found.add("dead-end" if text else "dead-end-at-start")
        if text.decode(errors="ignore").encode() != text:
            found.add("split-character")
    return found


def count_refusals(reached: Mapping[str, int]) -> Conclusion:
    refused = reached.get("refused", 0)
    total = refused + reached.get("compiled", 0)
    return Conclusion((f"refused: {refused} of {total} grammars",) if refused else ())
