"""What a pass says of its power at each size, beside that of the deepest case."""

from collections.abc import Iterator

from maskcheck.contracts.draws.axes.power import DRAWS
from maskcheck.contracts.draws.case.limits import BATCH_SIZES, WIDTHS
from maskcheck.kit import Power, Tested

_GROSS = 0.8
"""A test that could show no smaller distortion is not worth stating."""
_STEPS = (*map(float, DRAWS), 0.64)


def at_batch_size(name: str, size: float, batch: int) -> Iterator[Tested]:
    # Rounded up to a step, so that the note has a few figures and not one for each size.
    step = next((step for step in _STEPS if size <= step), None)
    if batch in BATCH_SIZES and step:
        sentence = f"the distortion that {name} would have caught, by batch size"
        yield Tested(name, power=Power(step, sentence, at=batch))


def at_width(name: str, size: float, width: int) -> Iterator[Tested]:
    if width in WIDTHS and size <= _GROSS:
        sentence = f"the distortion between bins of tokens that {name} would have caught, by width"
        yield Tested(name, power=Power(size, sentence, at=width))
