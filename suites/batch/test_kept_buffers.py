"""Code may keep a padded buffer between calls, but must clear it."""

import pytest
import torch

from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.planted import barely_drawing


def entropy_in_a_buffer(*, clears):
    buffers = {}

    def entropy(logits):
        rows, width = logits.shape
        shape = (rows, width if width <= 4096 else -(-width // 128) * 128)
        if shape not in buffers or clears:
            buffers.clear()
            buffers[shape] = torch.full(shape, -torch.inf, dtype=torch.float64)
        buffers[shape][:, :width] = logits.detach()
        return torch.special.entr(buffers[shape].softmax(-1)).sum(-1).float()

    return entropy


@pytest.mark.parametrize(("clears", "failed"), [(False, ["entropy/value"]), (True, [])])
def test_a_narrower_row_follows_a_wide_one(clears, failed):
    options = Options(shipped=False, stop_at_first=True)
    result = run_check(barely_drawing("entropy"), entropy_in_a_buffer(clears=clears), options)
    assert [finding.property for finding in result.findings] == failed
