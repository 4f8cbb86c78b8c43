"""`maskcheck diff`, and recorded logits."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from maskcheck.batch.recorded import logits_file
from maskcheck.batch.recorded.logits_file import open_logits
from maskcheck.errors import CannotCheck
from maskcheck.fast import sampling_keep_mask
from maskcheck.report.diffs import diff_text
from maskcheck.runner.check import run_check
from maskcheck.runner.diff import run_diff
from maskcheck.runner.options import Options
from suites.bitmask_apply import planted as bitmask_apply
from suites.keep_mask import planted as keep_mask
from suites.keep_mask import samplers

LOGITS = (torch.randn(2, 3, 500, generator=torch.Generator().manual_seed(0)) * 3).bfloat16()


def diff(first, second, contract="keep-mask", **options):
    return run_diff(contract, first, second, Options(**options), lambda done, planned: None)


def kinds(result):
    return [(difference.kind.name, difference.about) for difference in result.differences]


def test_a_target_does_not_differ_from_itself():
    assert kinds(diff(keep_mask.plain, keep_mask.plain, examples=50)) == []


def test_a_fault_comes_first_and_names_its_side():
    result = diff(samplers.ascending_sort, keep_mask.top_k_off_by_one, examples=50)
    assert result.differences[0].kind.name == "fault"
    assert result.differences[0].about.endswith(":top_k_off_by_one")


def test_each_convention_is_named_with_a_small_input():
    result = diff(keep_mask.plain, samplers.joint_with_shuffled_ties, examples=50)
    found = {d.about: d.finding for d in result.differences if d.kind.name == "convention"}
    assert found.keys() == {"order", "top-k-ties", "greedy"}
    assert all(finding.case["case"]["logits"]["width"] <= 4 for finding in found.values())
    assert "is sequential, " in diff_text(result)


def test_conventions_of_another_contract():
    first, second = bitmask_apply.by_shifting, bitmask_apply.masking_uncovered_columns
    assert kinds(diff(first, second, "bitmask-apply", examples=20)) == [("convention", "uncovered")]


@pytest.mark.slow
@pytest.mark.ci
def test_ties_and_rounding_fail_only_an_exact_diff(cli):
    words = ("diff", "keep-mask", "fast", "suites.keep_mask.planted:plain", "--examples", 100)
    loose = cli(*words, "--domain", "values=ordinary")
    assert loose.status == 0
    assert "They differ by: ties, rounding" in loose.out
    assert cli(*words[:-1], 20, "--exact").status == 1


def save(path, tensors):
    if path.suffix == ".npy":
        np.save(path, tensors["logits"].numpy())
    elif path.suffix == ".npz":
        np.savez_compressed(path, **{name: tensor.numpy() for name, tensor in tensors.items()})
    else:
        (save_file if path.suffix == ".safetensors" else torch.save)(tensors, path)
    return path


FORMATS = pytest.mark.parametrize("suffix", [".npy", ".npz", ".safetensors", ".pt"])


@FORMATS
@pytest.mark.parametrize("shape", [(2, 3, 500), (6, 500), (3000,)])
def test_each_format_gives_the_rows_exactly(tmp_path, suffix, shape):
    logits = LOGITS.reshape(shape).to(torch.float16 if suffix.startswith(".np") else torch.bfloat16)
    rows = open_logits(save(tmp_path / f"x{suffix}", {"logits": logits}), None)
    expected = logits.reshape(-1, shape[-1]).tolist()
    assert [list(rows.row(i)) for i in reversed(range(rows.count))] == expected[::-1]
    assert f"torch.{rows.dtype}" == str(logits.dtype)


@FORMATS
def test_bad_files_are_named_with_their_cause(tmp_path, suffix):
    def read(tensors, keep=1.0):
        path = save(tmp_path / f"x{suffix}", tensors)
        path.write_bytes(path.read_bytes()[: int(path.stat().st_size * keep)])
        rows = open_logits(path, None)
        return [rows.row(index) for index in range(rows.count)]

    logits = LOGITS.float()
    with pytest.raises(CannotCheck, match="int64 values"):
        read({"logits": logits.long()})
    with pytest.raises(CannotCheck, match="row 0 has NaN at token 7"):
        read({"logits": logits.index_fill(2, torch.tensor([7]), torch.nan)})
    with pytest.raises(CannotCheck, match="no row of logits"):
        read({"logits": logits[:0]})
    for keep in (0.0, 0.5):
        with pytest.raises(CannotCheck, match="cut short"):
            read({"logits": logits}, keep)
    if suffix != ".npy":
        with pytest.raises(CannotCheck, match="several tensors; choose with --tensor from"):
            read({"logits": logits, "more": logits + 1})
        assert open_logits(tmp_path / f"x{suffix}", "more").row(0)[0] == logits[0, 0, 0] + 1


def test_a_pt_file_is_loaded_as_weights_only(tmp_path):
    torch.save({"logits": LOGITS, "extra": Options()}, tmp_path / "x.pt")
    with pytest.raises(CannotCheck, match="weights only"):
        open_logits(tmp_path / "x.pt", None)


def test_a_file_larger_than_memory_is_read_a_row_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(logits_file, "_MOST_SCANNED", 2**20)
    shape = (500_000, 151_936)  # 150 GB, of which the disk holds next to nothing.
    np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float16, shape)[0, 0] = 2
    assert open_logits(tmp_path / "x.npy", None).row(shape[0] - 1) == (0.0,) * shape[1]
    (tmp_path / "x.npy").unlink()


def test_a_recorded_row_that_fails_is_shrunk(tmp_path):
    options = Options(logits=save(tmp_path / "x.pt", {"logits": LOGITS}), shipped=False)
    assert run_check("keep-mask", sampling_keep_mask, options).status == "pass"

    def drops_the_best_of_long_rows(logits, top_p):
        keep = sampling_keep_mask(logits, top_p=top_p)
        return keep.scatter(1, logits.argmax(1, keepdim=True), logits.shape[1] < 10)

    findings = run_check("keep-mask", drops_the_best_of_long_rows, options).findings
    finding = next(one for one in findings if one.property == "keep-mask/ranking")
    assert finding.origin.startswith("recorded logits")
    assert finding.case["case"]["logits"]["width"] == 10


def test_diff_reports_the_rows_and_mass_on_which_recorded_logits_differ(tmp_path):
    rows = torch.tensor([[0.4, 0.3, 0.2, 0.1], [0.7, 0.1, 0.1, 0.1]]).log()
    path, at = save(tmp_path / "x.npy", {"logits": rows}), {"top_k": 2, "top_p": 0.5}
    result = diff(keep_mask.plain, samplers.joint_with_shuffled_ties, logits=path, at=at)
    assert result.surveys[0].masses == pytest.approx([0.3])
    assert "1 of 2 (50.0%)" in diff_text(result)
