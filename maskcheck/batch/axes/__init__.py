"""The axes that contracts share, one to a file."""

from maskcheck.batch.axes.arrays import ARRAYS
from maskcheck.batch.axes.calls import CALLS
from maskcheck.batch.axes.dtype import DTYPE
from maskcheck.batch.axes.layout import LAYOUT
from maskcheck.batch.axes.offsets import OFFSETS
from maskcheck.batch.axes.parameters import PARAMS, Parameters
from maskcheck.batch.axes.part import PART
from maskcheck.batch.axes.precision import PRECISION, Precision
from maskcheck.batch.axes.rows import ROWS
from maskcheck.batch.axes.shape import SHAPE, Shape, Shapes
from maskcheck.batch.axes.temperature import Temperature
from maskcheck.batch.axes.values import VALUES, Values
from maskcheck.batch.axes.widths import WIDTHS

__all__ = [
    "ARRAYS",
    "CALLS",
    "DTYPE",
    "LAYOUT",
    "OFFSETS",
    "PARAMS",
    "PART",
    "PRECISION",
    "ROWS",
    "SHAPE",
    "VALUES",
    "WIDTHS",
    "Parameters",
    "Precision",
    "Shape",
    "Shapes",
    "Temperature",
    "Values",
]
