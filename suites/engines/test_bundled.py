"""Ours and the engines that come with the core, each under its contract."""

import pytest
import torch

from maskcheck import registry
from maskcheck.contracts.bitmasks.case import BitmaskValidCase, BitRecipe
from maskcheck.fast import row_has_valid_token, rows_have_valid_token
from maskcheck.oracle.bitmask import first_allowed
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.bitmask_apply.planted import xgrammar_and_a_write_before_the_row

TENSOR_CONTRACTS = ("keep-mask", "bitmask-valid", "bitmask-apply")
OURS = [
    (contract, name)
    for contract in TENSOR_CONTRACTS
    for name, target in registry.bundled(contract).items()
    if target.ours and not target.adapter.nightly_only
]


def assert_clean(result):
    assert [finding.sentence for finding in result.findings] == []
    assert {p.status for p in result.properties} == {"pass"}


@pytest.mark.parametrize(
    ("contract", "name"),
    [
        # suites/fast holds the other back ends to the same bits in `make test`.
        pytest.param(
            contract, name, marks=[] if name == "fast" else [pytest.mark.slow, pytest.mark.ci]
        )
        for contract, name in OURS
    ],
)
def test_ours_passes_on_the_cpu_with_the_strict_properties(contract, name):
    bundled = registry.bundled(contract)[name].adapter
    examples = Options().search.count(registry.contract(contract), min(0.3, bundled.effort))
    # The replay of the shipped corpus has a test of its own.
    result = run_check(contract, name, Options(device="cpu", examples=examples, shipped=False))
    assert_clean(result)
    assert result.where == ("triton-interpreter" if bundled.triton else "cpu")


@pytest.mark.gpu
@pytest.mark.parametrize(("contract", "name"), OURS)
def test_ours_passes_on_a_gpu(contract, name):
    result = run_check(contract, name, Options(device="cuda"))
    assert_clean(result)
    assert result.where == "cuda"


@pytest.mark.parametrize("examples", [200, pytest.param(20_000, marks=pytest.mark.slow)])
def test_transformers_passes_and_its_conventions_are_those_pinned(examples):
    pytest.importorskip("transformers")
    bundled = registry.bundled("keep-mask")["transformers"].adapter
    options = Options(examples=examples, domain={**bundled.domain, "dtype": "float32"}, seed=1)
    result = run_check("keep-mask", bundled.load(), options)
    assert result.findings == ()
    for key in ("order", "top-k-ties", "top-p-ties", "temperature"):
        assert result.conventions[key] == (bundled.conventions[key],)
    assert len(result.conventions["greedy"]) == 3, (
        "it takes no temperature 0, so nothing settles it"
    )


@pytest.mark.slow
@pytest.mark.ci
def test_the_search_finds_xgrammars_stray_write_and_nothing_else():
    pytest.importorskip("xgrammar")
    result = run_check(
        "bitmask-apply", "xgrammar", Options(known=registry.known_files(), shipped=False)
    )
    (found,) = (one for one in result.known if one.id == "xgrammar-apply-out-of-bounds")
    logits = found.smallest.case["case"]["logits"]
    assert (result.status, found.reproduces) == ("known", True)
    assert len(logits["rows"]) <= 2
    assert logits["width"] <= 8


def test_a_fault_beside_a_known_one_under_the_same_property_is_caught(tmp_path):
    pytest.importorskip("xgrammar")
    bundled = next(
        path for path in registry.known_files() if path.match("xgrammar/known-masks.json")
    )
    text = bundled.read_text().replace('["xgrammar"]', "[]")
    (tmp_path / "known.json").write_text(text.replace("../..", str(bundled.parents[2])))
    options = Options(known=[tmp_path / "known.json"], device="cpu", shipped=False, examples=200)
    result = run_check("bitmask-apply", xgrammar_and_a_write_before_the_row, options)
    (finding,) = result.findings
    assert finding.property == "bitmask-apply/memory"
    assert "column -1" in finding.sentence
    assert result.known[0].excused > 0


@pytest.mark.parametrize("vocab", [128_000, 128_001, 128_031])
def test_dead_rows_at_real_vocabulary_sizes(vocab):
    tail = tuple(range(vocab, vocab + -vocab % 32))
    for flipped, valid in [((), False), (tail, False), ((31,), True), ((vocab - 1, *tail), True)]:
        words = BitmaskValidCase(vocab, BitRecipe(flipped=flipped)).words
        assert (first_allowed(words.tolist(), vocab) is not None) is valid
        assert row_has_valid_token(torch.from_numpy(words), vocab) is valid

    # Every single bit, spare ones too: row i of each batch has one bit set, in word i.
    words = (vocab + 31) // 32
    batch = torch.zeros(words, words, dtype=torch.int32)
    for bit in range(32):
        batch.diagonal().fill_(-(2**31) if bit == 31 else 1 << bit)
        real = torch.arange(words) * 32 + bit < vocab
        assert torch.equal(rows_have_valid_token(batch, vocab), real)
        for row in (0, words // 2, words - 2, words - 1):
            assert row_has_valid_token(batch[row], vocab) is bool(real[row])
