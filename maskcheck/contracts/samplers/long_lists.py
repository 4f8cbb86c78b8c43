"""Aimed schedules with lists that outgrow a small fixed table, which may cut them unnoticed.

Each length is one that vLLM accepts. Each list has a schedule of its own, since a sampler may
refuse it.
"""

from collections.abc import Iterator, Sequence

from maskcheck.contracts.samplers.case import Admit, BatchSamplerCase, Request, Step

_VOCAB_SIZE = 1024
_EOS, _IN_NO_ROW, _UNLISTED, _FIRST_LISTED = range(4)


def long_lists() -> Iterator[BatchSamplerCase]:
    # The unlisted token is the least likely, and wins only if all the others are held back.
    held_back = Request(((1.5, 2.0, 2.25, 2.5),), (_IN_NO_ROW,), temperature=0.0)
    many, some = _ids(1000), _ids(100)
    yield _alone(many, held_back.but(logit_bias=tuple((token, -5.0) for token in many)))
    yield _alone(some, held_back.but(bad_words=tuple((token,) for token in some)))
    yield _alone(many, held_back.but(prompt_tokens=many, repetition_penalty=2.0))
    yield _alone(many, held_back.but(output_tokens=many, presence_penalty=2.0))
    yield _alone(some, held_back.but(logprob_token_ids=some))

    # Here the unlisted token is the likeliest, and the others take turns to come second.
    in_turn = ((3.0, 2.0, 1.0, 1.0), (3.0, 1.0, 2.0, 1.0), (3.0, 1.0, 1.0, 2.0))
    yield _alone(many, held_back.but(rows=in_turn, allowed_token_ids=many))

    # A long word bans its last token after all of its others, but not after only the later ones.
    word = _ids(40)
    for output in (word[:-1], (_UNLISTED, *word[1:-1])):
        yield _alone(word, held_back.but(bad_words=(word,), output_tokens=output))

    top = _ids(24)
    falling = Request((tuple(-token / 8 for token in top),), temperature=0.0, logprobs=20)
    yield BatchSamplerCase(_VOCAB_SIZE, 1, _EOS, top, (falling,), (Admit(0), Step((0,))))


def _ids(count: int) -> tuple[int, ...]:
    return tuple(range(_FIRST_LISTED, _FIRST_LISTED + count))


def _alone(listed: Sequence[int], request: Request) -> BatchSamplerCase:
    """The columns are the unlisted token, and the first, middle and last of the list."""
    columns = (_UNLISTED, listed[0], listed[len(listed) // 2], listed[-1])
    operations = (Admit(0), Step((0,), len(request.rows)))
    return BatchSamplerCase(_VOCAB_SIZE, 1, _EOS, columns, (request,), operations)
