"""How two right answers differ, for `maskcheck diff`."""

import numpy as np

from maskcheck.batch.numbers import number
from maskcheck.contracts.penalties.call import Answer
from maskcheck.contracts.penalties.case import PenaltiesCase
from maskcheck.kit import DifferenceKind, Fault

ROUNDING = DifferenceKind("rounding", "rounding")


def differ(case: PenaltiesCase, first: Answer, second: Answer) -> Fault | None:
    if first.logits is None or second.logits is None:
        return None
    places = np.argwhere(first.logits != second.logits)
    if not places.size:
        return None
    row, token = places[0]
    one, other = (number(float(logits[row, token])) for logits in (first.logits, second.logits))
    sentence = f"Token {token} of row {row} is {one} in the first and {other} in the second."
    return Fault("", sentence, kind=ROUNDING.name)
