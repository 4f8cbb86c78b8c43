"""Recorded logits, in the shapes in which people save them."""

import numpy as np
import pytest
import torch
from safetensors.torch import save, save_file
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from maskcheck.batch.recorded.logits_file import open_logits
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
    if name == "legacy.pt" and torch.__version__ >= "2.16":
        with pytest.raises(CannotCheck, match="legacy format"):
            rows_of(path)
        return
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


REAL = 3 * torch.randn(4, 24, 2000, generator=torch.Generator().manual_seed(1))
SAMPLED = REAL.log_softmax(-1).amax(-1)
WIDE = 3 * torch.randn(2, 4, 32_000, generator=torch.Generator().manual_seed(2))
LOSSES = torch.empty(8, 200).exponential_(generator=torch.Generator().manual_seed(3))
NOT_LOGITS = {
    "probabilities": (REAL.softmax(-1), "probabilities"),
    "probabilities in bfloat16": (REAL.softmax(-1).bfloat16(), "probabilities"),
    "three probabilities": (torch.tensor([[0.5, 0.25, 0.25]]), "probabilities"),
    "sampled tokens' probabilities": (SAMPLED.exp(), "probabilities"),
    "log-probs": (SAMPLED, "log-probs of chosen tokens"),
    "log-probs padded with 0": (pad(SAMPLED, (0, 40)), "log-probs of chosen tokens"),
    "log-probs padded with -100": (pad(SAMPLED, (0, 900), value=-100), "log-probs of chosen"),
    "log-probs of long sequences": (SAMPLED.repeat(1, 700), "log-probs of chosen tokens"),
    "log-probs of an untrained model": (SAMPLED - 10, "log-probs of chosen tokens"),
    "gathered log-probs": (SAMPLED[..., None], "one value"),
    "transposed": (REAL.transpose(1, 2), r"\[batch, vocab, sequence\]"),
    "one sequence, transposed": (WIDE[0].T, "does not have its vocabulary last"),
    "the vocabulary first": (WIDE.permute(2, 0, 1), "does not have its vocabulary last"),
    "log-probs padded with 1": (pad(SAMPLED, (0, 40), value=1), "log-probs of chosen tokens"),
    "losses": (LOSSES, "losses or entropies"),
    "losses padded with 0": (pad(LOSSES, (0, 300)), "losses or entropies"),
    "unnormalised probabilities": (REAL.exp(), "no value is below 0"),
}
LOGITS = {
    "log-softmax": REAL.log_softmax(-1).bfloat16(),
    "log-softmax of a small vocabulary": REAL[..., :8].log_softmax(-1),
    "log-softmax under a mask": REAL.log_softmax(-1).masked_fill(REAL < 8, -torch.inf),
    "near -100": REAL - 100,
    "near -100, of a small vocabulary": REAL[..., :50] - 100,
    "less their maximum": REAL[..., :8] - REAL[..., :8].amax(-1, keepdim=True),
    "positive": REAL + 20,
    "soft-capped": 30 * (REAL / 3).tanh(),
    "more positions than tokens": REAL.flatten()[: 2048 * 65].view(2, 1024, 65),
    "many rows of a small vocabulary, as the message advises": WIDE.reshape(-1, 1, 8),
    "uniform": 10 * torch.rand(8, 200, generator=torch.Generator().manual_seed(4)),
    "one peak in each row": 5 * torch.eye(300),
    "typed in": torch.tensor([[-1.0, -2.0, -3.0]]),
}


@pytest.mark.parametrize("name", NOT_LOGITS)
def test_what_is_not_logits_is_refused_with_the_cause(name, tmp_path):
    saved, cause = NOT_LOGITS[name]
    torch.save(saved, tmp_path / "x.pt")
    with pytest.raises(CannotCheck, match=cause):
        open_logits(tmp_path / "x.pt", None)


@pytest.mark.parametrize("name", LOGITS)
def test_unusual_logits_are_read_and_their_size_is_stated(name, tmp_path):
    torch.save(LOGITS[name], tmp_path / "x.pt")
    width = LOGITS[name].shape[-1]
    note = open_logits(tmp_path / "x.pt", None).note
    assert f"{LOGITS[name].numel() // width:,} row" in note
    assert f"a vocabulary of {width:,}" in note


@pytest.mark.parametrize("fill", [0.0, -100.0, -torch.inf, torch.nan])
def test_padded_sequences_give_the_result_of_their_rows(fill, tmp_path):
    sequences = [REAL[0, :9, :40], REAL[1, :2, :40], REAL[2, :5, :40]]

    def rows_and_surveys(saved):
        seen = []

        def watched(logits, top_p):
            seen.extend(row for row in logits.tolist() if len(row) == 40)
            return plain(logits, temperature=1.0, top_k=None, top_p=top_p, min_p=None)

        torch.save(saved, tmp_path / "x.pt")
        options = Options(logits=tmp_path / "x.pt", shipped=False, examples=5, at={"top_p": 0.9})
        run_check("keep-mask", watched, options)
        return seen, run_diff("keep-mask", plain, watched, options, lambda *_: None).surveys

    padded = pad_sequence(sequences, batch_first=True, padding_value=fill)
    assert rows_and_surveys(padded) == rows_and_surveys(torch.cat(sequences))
