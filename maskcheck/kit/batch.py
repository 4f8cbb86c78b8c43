"""A batch of logits and its axes, for a contract whose target takes logits."""

from maskcheck.batch.arguments import Arguments
from maskcheck.batch.axes import (
    ARRAYS,
    CALLS,
    DTYPE,
    LAYOUT,
    OFFSETS,
    PARAMS,
    PART,
    ROWS,
    SHAPE,
    Parameters,
    Shape,
    Shapes,
)
from maskcheck.batch.axis import Axis
from maskcheck.batch.call import Unreadable, call_in_form, on_batches
from maskcheck.batch.case import BatchCase
from maskcheck.batch.choices import Chooser
from maskcheck.batch.contract import with_axes
from maskcheck.batch.listing import Axes
from maskcheck.batch.logits import Logits, Recipe
from maskcheck.batch.recognition import Recogniser, Trial, judged_by, plain_batches
from maskcheck.batch.shrink import smaller_batches
from maskcheck.batch.strategy import SHARES, Size, draw_logits, stages_of

__all__ = [
    "ARRAYS",
    "CALLS",
    "DTYPE",
    "LAYOUT",
    "OFFSETS",
    "PARAMS",
    "PART",
    "ROWS",
    "SHAPE",
    "SHARES",
    "Arguments",
    "Axes",
    "Axis",
    "BatchCase",
    "Chooser",
    "Logits",
    "Parameters",
    "Recipe",
    "Recogniser",
    "Shape",
    "Shapes",
    "Size",
    "Trial",
    "Unreadable",
    "call_in_form",
    "draw_logits",
    "judged_by",
    "on_batches",
    "plain_batches",
    "smaller_batches",
    "stages_of",
    "with_axes",
]
