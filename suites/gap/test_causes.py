"""Each planted cause is named, on either side, and what is none of them gets no name."""

import re

import numpy as np
import pytest

from maskcheck import explain_gap
from suites.gap.samples import (
    MASK,
    PLAIN,
    RAGGED_MASK,
    ROLLOUT,
    TOKENS,
    TOP_K,
    TOP_P,
    TRAINER,
    ragged,
)


def view(name):
    return PLAIN[f"trainer/{name}"]


def changed(where, values):
    result = TRAINER.copy()
    result[where] = values
    return result


PLANTED = {
    "clean": ("rounding", TRAINER),
    "softmax in bfloat16": ("rounding", view("bfloat16-softmax")),
    "subtraction in bfloat16": ("rounding", np.round(TRAINER * 8) / 8),
    "no temperature": ("temperature", view("no-temperature")),
    "another temperature": ("temperature", view("temperature-x1.15")),
    "top-p": ("truncation", view("top-p-0.9")),
    "late": ("shift", np.roll(TRAINER, 1, 1)),
    "early": ("shift", np.roll(TRAINER, -1, 1)),
    "one row late": ("shift", changed(2, np.roll(TRAINER[2], 1))),
    "a token lost midway": ("shift", changed(np.s_[:, 70:-1], TRAINER[:, 71:])),
    "moved by padding": ("shift", [np.roll(row, 3 * n + 5) for n, row in enumerate(TRAINER)]),
    "logits early": ("shift", view("logits-early")),
    "logits late": ("shift", view("logits-late")),
    "labels early": ("shift", np.roll(view("logits-late"), 1, 1)),
    "labels late": ("shift", np.roll(view("logits-early"), -1, 1)),
    "rows reversed": ("order", TRAINER[::-1]),
    "two rows swapped": ("order", changed([2, 3], TRAINER[[3, 2]])),
    "rows repeated": ("order", TRAINER[[0, 0, 1, 1, 2, 2, 3, 3]]),
    "tool output": ("placeholder", changed(np.s_[:, 30:50], 0)),
    "no log-probs": ("placeholder", np.zeros_like(TRAINER)),
    "stale weights": ("unexplained", view("weights-step-0.0001")),
    "a penalty": ("unexplained", view("repetition-penalty")),
    "another prompt": ("unexplained", view("other-prompt")),
    "labels of another row": ("unexplained", view("other-row-label")),
    "bits": ("unexplained", TRAINER / np.log(2)),
    "a division after the softmax": ("unexplained", TRAINER / 0.9),
    "a running sum": ("unexplained", TRAINER.cumsum(axis=1)),
    "an offset": ("unexplained", TRAINER - 0.1),
    "noise": ("unexplained", TRAINER - abs(np.random.default_rng(0).normal(0, 0.5, MASK.shape))),
    "one NaN": ("unexplained", changed(np.s_[3, 7], np.nan)),
    "one wild token": ("unexplained", changed(np.s_[3, 7], -12)),
    "a likely token banned": ("unexplained", changed(np.equal(TOKENS, TOKENS[0, 0]), -np.inf)),
}


@pytest.mark.parametrize("side", ["rollout", "trainer"])
@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_cause_is_named(name, side):
    cause, values = PLANTED[name]
    sides = {"rollout": ROLLOUT, "trainer": ROLLOUT, side: values}
    gap = explain_gap(**sides, mask=MASK, tokens=TOKENS)
    assert gap.cause == cause
    assert gap.passed == (cause == "rounding")
    assert f"\ncause: {cause}\n" in str(gap)


@pytest.mark.parametrize(("dump", "cut"), [(TOP_P, "top-p-0.9"), (TOP_K, "top-k-20")])
def test_a_rollout_that_truncates_is_named_unless_the_trainer_does_too(dump, cut):
    rollout, mask = dump[f"rollout/{cut}"], dump["mask"]
    gap = explain_gap(rollout=rollout, trainer=dump["trainer/full"], mask=mask)
    assert gap.cause == "truncation"
    assert gap.evidence[0].startswith("The rollout's log-probs are higher")
    same_mask = dump[f"trainer/{cut}"]
    kept = mask & np.isfinite(same_mask)
    assert explain_gap(rollout=rollout, trainer=same_mask, mask=kept).cause == "rounding"


def test_the_missing_temperature_is_estimated():
    gap = explain_gap(rollout=view("no-temperature"), trainer=TRAINER, mask=MASK)
    found = re.search(r"the trainer uses the lower temperature: about ([\d.]+)", gap.evidence[1])
    assert float(found[1]) == pytest.approx(0.7, abs=0.04)


def test_a_shift_says_which_way():
    gap = explain_gap(rollout=ROLLOUT, trainer=np.roll(TRAINER, 1, 1), mask=MASK)
    assert "position i matches the trainer's position i + 1" in gap.evidence[0]


def test_shifted_logits_are_named_without_token_ids():
    assert explain_gap(rollout=ROLLOUT, trainer=view("logits-early"), mask=MASK).cause == "shift"


def test_ragged_rows_in_another_order_are_named():
    assert explain_gap(rollout=ragged(ROLLOUT), trainer=ragged(TRAINER)[::-1]).cause == "order"


@pytest.mark.parametrize("moved", ["rollout", "trainer"])
def test_padded_rows_in_another_order_are_named(moved):
    sides = {"rollout": ROLLOUT * RAGGED_MASK, "trainer": TRAINER * RAGGED_MASK}
    sides[moved] = np.roll(sides[moved], 1, 0)
    assert explain_gap(**sides, mask=RAGGED_MASK).cause == "order"


@pytest.mark.parametrize(
    ("fault", "cause", "words"),
    [
        (lambda rows: rows.__setitem__([2, 3], rows[[3, 2]]), "order", "2 is 3"),
        (lambda rows: rows.__setitem__(5, rows[5] - 0.9), "unexplained", "rows stand out (5)"),
    ],
)
def test_one_bad_row_shows_in_a_large_batch(fault, cause, words):
    rng = np.random.default_rng(0)
    picks = rng.choice(np.flatnonzero(MASK), (600, 60))
    rollout, trainer = ROLLOUT.ravel()[picks], TRAINER.ravel()[picks]
    # Drawing again from one small dump would magnify its chance tilt; swapping sides evens it.
    swap = rng.random(picks.shape) < 0.5
    rollout, trainer = np.where(swap, trainer, rollout), np.where(swap, rollout, trainer)
    assert explain_gap(rollout=rollout, trainer=trainer).cause == "rounding"
    fault(trainer)
    gap = explain_gap(rollout=rollout, trainer=trainer)
    assert gap.cause == cause
    assert words in " ".join(gap.evidence)


@pytest.mark.parametrize(
    ("trainer", "lead"),
    [
        (view("repetition-penalty"), "penalty"),
        (view("other-prompt"), "different prompts"),
        (changed(np.s_[:, 0], TRAINER[:, 0] - 0.8), "first token"),
    ],
)
def test_an_unexplained_gap_gives_its_leads(trainer, lead):
    gap = explain_gap(rollout=ROLLOUT, trainer=trainer, mask=MASK, tokens=TOKENS)
    assert gap.cause == "unexplained"
    assert lead in " ".join(gap.evidence)


@pytest.mark.parametrize("length", [1, 2, 5, 12, 30])
def test_a_tiny_clean_dump_is_rounding_and_says_that_it_is_small(length):
    for rows in (np.s_[:], *range(8)):
        gap = explain_gap(rollout=ROLLOUT[rows, :length], trainer=TRAINER[rows, :length])
        assert gap.cause == "rounding"
        assert "so few tokens" in gap.evidence[-1] or "identical" in gap.evidence[0]


def temperature_named(gap):
    return float(re.search(r"log-odds are (\S+) times", gap.evidence[0])[1])


@pytest.mark.parametrize("rows", [[0, 1, 2, 3, 4, 5, 6], [0, 1, 2, 4, 5, 6, 7]], ids=str)
@pytest.mark.parametrize("name", ["no-temperature", "temperature-x1.15"])
def test_a_temperature_in_some_rows_is_measured_in_those_rows(name, rows):
    everywhere = explain_gap(rollout=ROLLOUT, trainer=view(name), mask=MASK)
    in_some = explain_gap(rollout=ROLLOUT, trainer=changed(rows, view(name)[rows]), mask=MASK)
    assert in_some.cause == "temperature"
    assert temperature_named(in_some) == pytest.approx(temperature_named(everywhere), abs=0.03)
    assert f"{len(rows)} of the 8 rows ({', '.join(map(str, rows[:5]))}" in in_some.evidence[-1]


@pytest.mark.parametrize("length", [6, 24, 96])
@pytest.mark.parametrize("name", ["no-temperature", "temperature-x1.15"])
def test_a_temperature_in_every_row_singles_out_none(name, length):
    rollout, trainer, mask = (array.reshape(-1, length) for array in (ROLLOUT, view(name), MASK))
    gap = explain_gap(rollout=rollout, trainer=trainer, mask=mask)
    assert gap.cause == "temperature"
    assert not any("rows" in sentence for sentence in gap.evidence)
