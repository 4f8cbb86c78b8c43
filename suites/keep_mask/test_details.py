"""How a finding shows the target's mask beside a right one."""

import numpy as np

from maskcheck.contracts.masks.judge.rows import side_by_side


def test_long_masks_are_shown_by_the_tokens_that_only_one_keeps():
    tokens = np.arange(30)
    shown = side_by_side("kept", tokens < 20, "required", tokens < 22)
    assert shown == "kept 20 tokens   required 22 tokens (only here: [20, 21])"
