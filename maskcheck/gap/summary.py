"""A `Gap` in words and tables, for the terminal and the page alike."""

import math
import textwrap
from typing import TYPE_CHECKING

from maskcheck.errors import printable
from maskcheck.gap.causes import Cause
from maskcheck.gap.measures import SPREADS, STATISTICS, amount

if TYPE_CHECKING:
    from maskcheck.gap.analysis import Gap

Table = list[tuple[str, ...]]
"""Its first row is the head."""

MEANINGS = {
    "nats": "the size of the gap, token by token",
    "ratio": "how far each token's importance ratio, exp(trainer - rollout), is from 1",
    "sequence-ratio": "the same for the product of a sequence's ratios",
    "geometric-ratio": "the same for their geometric mean",
}
_WIDTH = 100


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(gap: "Gap") -> str:
    return f"{counted(gap.tokens, 'token')} in {counted(gap.sequences, 'sequence')}"


def arrays(gap: "Gap") -> list[tuple[str, str]]:
    """Each role, with the name of the array that was taken for it."""
    found = gap.batch.arrays
    return [
        ("rollout", found.rollout.name),
        ("trainer", found.trainer.name),
        ("mask", " and ".join(mask.name for mask in found.masks) or "none"),
        ("tokens", found.tokens.name if found.tokens else "none"),
    ]


def spreads(gap: "Gap") -> Table:
    table: Table = [("measure", *STATISTICS, "range")]
    for name in SPREADS:
        cells = [amount(name, gap.figures[f"{name}.{one}"]) for one in STATISTICS]
        lowest, highest = (
            gap.figures.get(f"{name}.{end}", math.nan) for end in ("lowest", "highest")
        )
        table.append((name, *cells, "" if math.isnan(lowest) else f"{lowest:.4g} to {highest:.4g}"))
    return table


def single_figures(gap: "Gap") -> Table:
    def tokens(name: str) -> str:
        return counted(round(gap.figures[name] * gap.tokens), "token")

    bounds = f"{max(0, 1 - gap.clip):g} to {1 + gap.clip:g}"
    meanings = {
        "nats.signed": "the mean of trainer minus rollout",
        "kl.k1": "KL(rollout || trainer), as the mean of -log ratio",
        "kl.k2": "as the mean of (log ratio)^2 / 2",
        "kl.k3": "as the mean of ratio - 1 - log ratio",
        "clipped": f"{tokens('clipped')} with a ratio outside {bounds}",
        "lost": f"{tokens('lost')} with probability 0, or NaN, from the trainer",
        "lost-reverse": f"{tokens('lost-reverse')} with probability 0, or NaN, from the rollout",
    }
    rows = [(name, amount(name, gap.figures[name]), words) for name, words in meanings.items()]
    return [("measure", "value", "meaning"), *rows]


def worst(gap: "Gap") -> Table:
    table: Table = [("row", "position", "token", "rollout", "trainer", "gap")]
    for token in gap.worst:
        places = (token.row, token.position, "-" if token.id is None else token.id)
        values = (f"{token.rollout:.4g}", f"{token.trainer:.4g}")
        table.append((*map(str, places), *values, f"{token.trainer - token.rollout:+.3g}"))
    return table


def verdict(gap: "Gap") -> str:
    if gap.cause is not Cause.ROUNDING:
        return "Rounding does not explain the gap."
    if gap.exceeded:
        return "The gap looks like rounding, but it is above a limit."
    return f"The gap looks like rounding{', and is within the limits' if gap.limits else ''}."


def summary(gap: "Gap") -> str:
    names = [f"{role}={name}" for role, name in arrays(gap) if name != role]
    heading = [f"{gap.source}: {size(gap)}", *(["  " + "  ".join(names)] if names else [])]
    sections = [
        heading + [line for note in gap.notes for line in _wrapped(note)],
        _aligned(spreads(gap)),
        _aligned(single_figures(gap)[1:]),
        ["The worst tokens, counting from 0:", *_aligned(worst(gap))] if gap.worst else [],
        [
            f"cause: {gap.cause}",
            *(line for sentence in gap.evidence for line in _wrapped(sentence)),
            *_wrapped(f"fix: {gap.fix}"),
        ],
        [f"{'PASS' if gap.passed else 'FAIL'} {verdict(gap)}", *(f"  {s}" for s in gap.exceeded)],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _wrapped(sentence: str) -> list[str]:
    """A command in backticks stays on one line, so that it can be pasted."""
    parts = sentence.split("`")
    parts[1::2] = [command.replace(" ", "\0") for command in parts[1::2]]
    wrapper = textwrap.TextWrapper(_WIDTH, break_long_words=False, break_on_hyphens=False)
    wrapper.initial_indent, wrapper.subsequent_indent = "  ", "    "
    return [line.replace("\0", " ") for line in wrapper.wrap("`".join(parts))]
