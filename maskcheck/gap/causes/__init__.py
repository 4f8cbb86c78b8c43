"""Names the cause of a gap. A wrong cause is worse than none, so each must show its own mark.

The thresholds were set on dumps from real models, and `python -m benchmarks.gap` scores them on
others. Run it after any change here.
"""

from collections.abc import Iterator

import numpy as np

from maskcheck.gap.batch import Batch, Side
from maskcheck.gap.causes import labels, pairing, patterns, rounding, statistics
from maskcheck.gap.causes.diagnosis import Cause, Diagnosis
from maskcheck.gap.causes.placeholder import placeholder
from maskcheck.gap.causes.statistics import CERTAIN, Odds
from maskcheck.gap.causes.temperature import temperature
from maskcheck.gap.causes.truncation import truncation

__all__ = ["Cause", "Diagnosis", "diagnose"]

_NEXT_STEPS = (
    "Make sure that both sides have the same weights: score one batch straight after a weight "
    "sync, before any update, with no quantisation. Then compare their token ids, attention masks "
    "and position ids. `maskcheck diff log-probs TRAINER ROLLOUT` rules out the code after the "
    "logits."
)


def diagnose(batch: Batch) -> Diagnosis:
    # Values in the wrong places come first, since the later tests trust the pairing.
    unlike = pairing.unlike_rows(batch)
    index = statistics.sample(batch)
    odds = Odds.of(batch, index)
    found = (
        pairing.shifted_arrays(batch, unlike)
        or pairing.reordered_rows(batch, unlike)
        or placeholder(batch)
        or labels.shifted_labels(batch)
        or pairing.shifted_midway(batch)
        or temperature(batch, index, odds)
        or truncation(batch, index, odds)
    )
    if found:
        return found
    observations = [*_odd_values(batch), *rounding.objections(batch, index, odds)]
    if not observations:
        return rounding.rounding(batch, index)
    if below := labels.far_below(batch):
        observations.append(
            f"The median token is {below[1]:.3g} nats less likely to {below[0]}. It may score the "
            "wrong labels, or have weights that were never loaded."
            + (" Token ids would help to tell: see --tokens." if batch.tokens is None else "")
        )
    else:
        observations += patterns.leads(batch, index)
    return Diagnosis(Cause.UNEXPLAINED, tuple(observations), _NEXT_STEPS)


def _odd_values(batch: Batch) -> Iterator[str]:
    for side in Side:
        values = batch.side(side)
        missing = np.isnan(values)
        for found, words, lead in (
            (missing, "NaN", "Either the value is missing, or a kernel failed."),
            (batch.lost(side) & ~missing, "probability 0", "Does it mask or ban tokens?"),
        ):
            if found.any():
                yield (
                    f"The {side.value} gives {words} to {found.sum():,} of the sampled tokens, the "
                    f"first being at {batch.place(found.argmax())}. {lead}"
                )
        if (values > CERTAIN).all() and (batch.side(side.other) < -0.1).any():
            yield (
                f"Every value from {side} is 0. Either it decodes greedily and reports log-probs "
                "from after that choice, or it reports none."
            )
