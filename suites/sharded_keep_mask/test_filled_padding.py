"""Padding in an answer of filled logits, where a low temperature leaves a fill little room."""

import numpy as np
import pytest

from maskcheck.contracts.masks.judge.values import without_filled_padding


@pytest.mark.parametrize(
    ("top", "padding", "is_kept"),
    [
        (-7.0, -65504.0, False),
        (-7.0, -10000.0, False),
        (-60000.0, -65504.0, False),
        (-7.0, 0.0, True),
        (-7.0, -50.0, True),
        (-60000.0, -10000.0, True),
    ],
)
def test_padding_that_seems_kept_is_so_only_within_reach_of_the_top(top, padding, is_kept):
    values = np.array([[top, padding]], np.float32)
    kept = without_filled_padding(np.ones((1, 2), bool), values, 1, "float16")
    assert kept.tolist() == [[True, is_kept]]
