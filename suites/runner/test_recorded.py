"""Recorded logits, in the shapes in which people save them."""

import numpy as np
import pytest
import torch
from safetensors.torch import save, save_file

from maskcheck.cases.logits_file import open_logits
from maskcheck.errors import CannotCheck
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from suites.keep_mask.planted import plain

STEPS = list(torch.randn(12, 2, 40, generator=torch.Generator().manual_seed(0)).unbind())
STEPS = [step.clone() for step in STEPS]
ROWS = torch.cat(STEPS).tolist()
IDS = torch.zeros(2, 12, dtype=torch.int64)


def rows_of(path, name=None):
    file = open_logits(path, name)
    return [list(file.row(index)) for index in range(file.count)]


APPENDERS = {
    "x.npy": lambda file, step: np.save(file, step.numpy()),
    "columns.npy": lambda file, step: np.save(file, np.asfortranarray(step.numpy())),
    "x.npz": lambda file, step: np.savez(file, logits=step.numpy()),
    "columns.npz": lambda file, step: np.savez_compressed(file, np.asfortranarray(step.numpy())),
    "x.safetensors": lambda file, step: file.write(save({"logits": step})),
    "x.pt": lambda file, step: torch.save({"logits": step, "ids": IDS}, file),
    "legacy.pt": lambda file, step: torch.save(step, file, _use_new_zipfile_serialization=False),
}


@pytest.mark.parametrize("name", APPENDERS)
def test_saves_that_follow_each_other_are_all_read(name, tmp_path):
    path = tmp_path / name
    with path.open("wb") as file:
        for step in STEPS:
            APPENDERS[name](file, step)
    assert rows_of(path) == ROWS
    assert "read 12 tensors as one" in open_logits(path, None).note
    whole = path.read_bytes()
    path.write_bytes(whole[:-60])
    with pytest.raises(CannotCheck, match="damaged"):
        rows_of(path)


@pytest.mark.parametrize(
    ("saved", "name"),
    [
        (tuple(STEPS), None),
        ({"sequences": IDS, "scores": tuple(STEPS)}, None),
        ({"run": {"out": {"logits": torch.stack(STEPS)}, "seed": 1}}, None),
        ([{"logits": step, "ids": IDS, "text": "a"} for step in STEPS], None),
        ([{"logits": step, "hidden": step[:, :8]} for step in STEPS], "logits"),
        ([{"logits": step, "hidden": step[:, :8]} for step in STEPS], "*.logits"),
        ({"scores": tuple(STEPS), "logits": tuple(-step for step in STEPS)}, "scores"),
        ([STEPS[0][:0], STEPS[0][0], STEPS[0][1], torch.stack(STEPS[1:])], None),
    ],
)
def test_nested_tensors_are_found(saved, name, tmp_path):
    torch.save(saved, tmp_path / "x.pt")
    assert rows_of(tmp_path / "x.pt", name) == ROWS


def test_numbered_names_are_read_in_the_order_of_their_numbers(tmp_path):
    save_file({f"step_{n}": step for n, step in enumerate(STEPS)}, tmp_path / "x.safetensors")
    np.savez(tmp_path / "x.npz", *(step.numpy() for step in STEPS))
    assert rows_of(tmp_path / "x.safetensors") == rows_of(tmp_path / "x.npz") == ROWS
    assert rows_of(tmp_path / "x.npz", "arr_1") == ROWS[2:4]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ({"scores": STEPS, "logits": STEPS}, r"from: 'scores\.\*', 'logits\.\*'"),
        ({"fp16": STEPS[0], "fp32": STEPS[0]}, "from: fp16, fp32"),
        ((STEPS[0], STEPS[1][:, :8]), "rows of 0 have 40 tokens, but those of 1 have 8"),
        (torch.full((3, 5), -torch.inf), "every row is padding"),
    ],
)
def test_an_ambiguous_or_empty_file_says_so(saved, message, tmp_path):
    torch.save(saved, tmp_path / "x.pt")
    with pytest.raises(CannotCheck, match=message):
        run_check("keep-mask", plain, Options(logits=tmp_path / "x.pt"))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_padding_is_skipped_and_a_finite_mask_is_read_as_neg_inf(dtype, tmp_path):
    logits = torch.cat(STEPS[:3]).to(dtype)
    logits[:, 30:] = torch.finfo(dtype).min
    logits[0], logits[4] = -torch.inf, torch.finfo(dtype).min
    torch.save(logits, tmp_path / "x.pt")
    options, seen = Options(logits=tmp_path / "x.pt", shipped=False), []

    def watched(logits, top_p):
        seen.extend(row for row in logits.tolist() if len(row) == 40)
        return plain(logits, temperature=1.0, top_k=None, top_p=top_p, min_p=None)

    result = run_check("keep-mask", watched, options)
    assert result.status == "pass"
    assert set(map(tuple, seen)) == {
        (*row[:30], *[-torch.inf] * 10) for row in logits[[1, 2, 3, 5]].tolist()
    }
    (note,) = result.notes
    assert "skipped 2 rows of padding" in note
    assert "as -inf in 4 rows" in note
    diff = run_diff("keep-mask", plain, watched, options, lambda done, planned: None)
    assert (diff.surveys[0].rows, diff.notes) == (4, (note,))
