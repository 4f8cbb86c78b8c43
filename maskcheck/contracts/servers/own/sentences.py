"""The texts that are offered for a grammar: sentences through each rule, and their near misses.

Nothing here says which is which. The judge asks the oracle about every text.
"""

import itertools
import random
from collections.abc import Iterator

from maskcheck.notations import Grammar
from maskcheck.notations.sentences import Sentences, edge_characters
from maskcheck.probe import echo

_MOST_SENTENCES, _DRAWN_SENTENCES, _MOST_NEAR_MISSES = 60, 10, 110
_MOST_COVERING = 2000
_MISSES_AT_A_PLACE = 2


def texts_for(grammar: Grammar, seed: int) -> tuple[bytes, ...]:
    rng, maker = random.Random(seed), Sentences(grammar)
    covering = filter(None, itertools.islice(maker.covering(), _MOST_COVERING))
    fitting = [one for one in dict.fromkeys(covering) if echo.can_recite("".join(one).encode())]
    chosen = rng.sample(fitting, min(len(fitting), _MOST_SENTENCES))
    chosen += [tuple(maker.drawn(rng.choice)) for _ in range(_DRAWN_SENTENCES)]
    characters = [one for one in (*edge_characters(grammar), "?") if echo.can_recite(one.encode())]

    sentences = ["".join(parts).encode() for parts in chosen]
    # Taken in turns, so that every sentence has some, the first at the place that it is there for.
    misses = itertools.zip_longest(*(_near_misses(grammar, one, characters, rng) for one in chosen))
    near: dict[bytes, None] = {b"": None}
    for text in filter(None, itertools.chain.from_iterable(misses)):
        near[text] = None
        if len(near) == _MOST_NEAR_MISSES:
            break
    return tuple(filter(echo.can_recite, dict.fromkeys([*sentences, *near])))


def _near_misses(
    grammar: Grammar, parts: tuple[str, ...], characters: list[str], rng: random.Random
) -> Iterator[bytes]:
    def wrong(texts: Iterator[str]) -> Iterator[bytes]:
        return (text for text in map(str.encode, texts) if not grammar.permitted.contains(text))

    places = rng.sample(range(len(parts)), len(parts))
    # A repetition that is one too long or too short, and a part that is missing or comes twice.
    for index, copies in itertools.product(places, (2, 0)):
        yield from wrong(
            iter(["".join([*parts[:index], parts[index] * copies, *parts[index + 1 :]])])
        )
    whole = "".join(parts)
    yield from wrong(iter([whole[:-1], whole + rng.choice(characters)]))
    for place in rng.sample(range(len(whole)), len(whole)):
        # The nearest characters are those just outside a class.
        nearest = sorted(characters, key=lambda one: abs(ord(one) - ord(whole[place])))
        changed = (whole[:place] + one + whole[place + 1 :] for one in nearest)
        yield from itertools.islice(wrong(changed), _MISSES_AT_A_PLACE)
