"""The figures, worked by hand, and the Python function's manners."""

import math
from pathlib import Path

import numpy as np
import pytest
import torch

from maskcheck import CannotCheck, explain_gap
from suites.gap.samples import RAGGED_MASK, ROLLOUT, TRAINER


def test_each_figure_on_a_batch_that_can_be_worked_by_hand():
    log = math.log
    gap = explain_gap(
        rollout=[[log(0.5), log(0.2), log(0.1)], [log(0.4), -math.inf]],
        trainer=[[log(0.25), log(0.22), -math.inf], [log(0.8), log(0.3)]],
        tokens=[[7, 8, 9], [10, 11]],
    )
    # The ratios are 0.5 and 1.1 in the first row, and 2 in the second.
    expected = {
        "nats.mean": log(2 * 1.1 * 2) / 3,
        "nats.worst": log(2),
        "nats.signed": log(1.1) / 3,
        "ratio.mean": (0.5 + 0.1 + 1) / 3,
        "ratio.lowest": 0.5,
        "ratio.highest": 2,
        "sequence-ratio.lowest": 0.55,
        "sequence-ratio.mean": (0.45 + 1) / 2,
        "geometric-ratio.lowest": math.sqrt(0.55),
        "kl.k1": -log(1.1) / 3,
        "kl.k2": (2 * log(2) ** 2 + log(1.1) ** 2) / 6,
        "kl.k3": (0.6 - log(1.1)) / 3,
        "clipped": 4 / 5,
        "lost": 1 / 5,
        "lost-reverse": 1 / 5,
    }
    assert {name: gap.figures[name] for name in expected} == pytest.approx(expected)
    assert [(one.row, one.position, one.id) for one in gap.worst[:2]] == [(0, 2, 9), (1, 1, 11)]
    assert (gap.tokens, gap.sequences, gap.worst[-1].id) == (5, 2, 8)


@pytest.mark.parametrize("filler", [0, 1, -1, -100, 37.5, np.nan, -np.inf, np.inf])
def test_padding_never_counts(filler):
    clean = explain_gap(rollout=ROLLOUT, trainer=TRAINER, mask=RAGGED_MASK)
    padded = np.where(RAGGED_MASK, ROLLOUT, filler)
    assert explain_gap(rollout=padded, trainer=TRAINER, mask=RAGGED_MASK) == clean


@pytest.mark.parametrize("filler", [0, -100, np.nan, -np.inf])
@pytest.mark.parametrize("order", [1, -1], ids=["right", "left"])
def test_padding_on_both_sides_needs_no_mask(filler, order):
    rollout, trainer = (np.where(RAGGED_MASK, x, filler)[:, ::order] for x in (ROLLOUT, TRAINER))
    gap = explain_gap(rollout=rollout, trainer=trainer)
    assert (gap.tokens, gap.cause) == (RAGGED_MASK.sum(), "rounding")
    assert "taken for padding" in gap.notes[0]


def test_tensors_of_a_training_loop_are_read_and_left_as_they_were():
    trainer = torch.tensor(TRAINER, requires_grad=True).bfloat16()[..., None]
    before = trainer.detach().clone()
    gap = explain_gap(
        rollout=torch.tensor(ROLLOUT), trainer=trainer, mask=torch.tensor(RAGGED_MASK)
    )
    assert gap.passed
    assert torch.equal(trainer, before)


def test_a_limit_fails_rounding():
    sides = {"rollout": ROLLOUT, "trainer": TRAINER, "mask": RAGGED_MASK}
    assert explain_gap(**sides, limits={"nats.mean": 0.05, "lost": 0}).passed
    gap = explain_gap(**sides, limits={"nats.mean": 0.01, "lost": 0})
    assert (gap.cause, gap.passed, len(gap.exceeded)) == ("rounding", False, 1)
    with pytest.raises(CannotCheck, match="unknown limit 'nats'"):
        explain_gap(**sides, limits={"nats": 1})


def test_a_batch_with_no_finite_token_or_a_vast_gap_is_still_reported(tmp_path):
    for trainer in ([[-math.inf, -math.inf]], [[-9000.0, -0.5]]):
        for sides in (([[-1.0, -2.0]], trainer), (trainer, [[-1.0, -2.0]])):
            gap = explain_gap(rollout=sides[0], trainer=sides[1], mask=[[1, 1]])
            assert "FAIL" in str(gap)
            gap.write_report(tmp_path)


def test_the_guides_training_loop_runs():
    guide = (Path(__file__).parents[2] / "docs/how-to/trainer.md").read_text()
    arrays = {"rollout_log_probs": ROLLOUT, "old_log_probs": TRAINER, "response_mask": RAGGED_MASK}
    names = {**arrays, "responses": None, "metrics": {}}
    exec(guide.partition("```python\n")[2].partition("```")[0], names)
    assert names["gap"].passed
    assert 0 < names["metrics"]["nats.mean"] < 0.05
