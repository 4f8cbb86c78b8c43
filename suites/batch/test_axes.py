"""Every contract that takes logits has every axis, and nothing else looks an axis up."""

import math
import re
import shlex
from pathlib import Path

import pytest
import torch

import maskcheck
from maskcheck import registry
from maskcheck.batch import axes
from maskcheck.report.files import read_report
from suites.batch import forms

EXCEPTIONS = {
    "bitmask-valid": "It takes one row of bits, and no logits. It does take NumPy arrays.",
    "speculative": "Its rows always come as [batch, drafts, vocab]. It does take NumPy arrays.",
    "grammar-matcher": "It takes no logits.",
    "json-schema": "It takes no logits.",
    "structural-tag": "It takes no logits.",
    "guided-decoder": "It is an object, whose protocol fixes the layout of the rows.",
    "linear-log-probs": "It takes hidden states and a weight, as torch tensors, and no logits.",
    "sharded-linear-log-probs": "It takes what linear-log-probs does.",
    "batch-sampler": "It is an object, whose protocol fixes the form of the logits.",
    "server": "It is sent requests, and its logits are those of the probe model.",
    "determinism-config": "It takes no tensor.",
}
SHARED = (axes.DTYPE, axes.LAYOUT, axes.OFFSETS, axes.ROWS, axes.SHAPE, axes.ARRAYS)
CONTRACTS = [
    # Ranks take seconds to start.
    pytest.param(name, marks=[pytest.mark.slow, pytest.mark.ci] if "sharded" in name else [])
    for name in (name.replace("_", "-") for name in forms.NAMES)
]


@pytest.fixture
def check(cli, install):
    """Runs a check, and then the command that it prints, if it prints one."""
    install("[maskcheck.contracts]\nsoft-cap = maskcheck_example.soft_cap:CONTRACT\n")

    def check(contract, form):
        target = f"suites.batch.forms:{form}.{contract.replace('-', '_')}"
        few_draws = ("--domain", "power=0.32") if contract == "sample" else ()
        cli(
            "check",
            contract,
            target,
            "--examples",
            20,
            "--no-corpus",
            *few_draws,
            "--report",
            "out",
        )
        (result,) = read_report(Path("out")).results
        if result.next_command:
            cli(*shlex.split(result.next_command)[1:], "--report", "out")
            (result,) = read_report(Path("out")).results
        return result

    return check


def test_each_contract_lists_every_axis_or_has_a_reason():
    for contract in registry.contracts():
        lists_all = {axis.key for axis in SHARED} <= contract.domain.options.keys()
        is_offered = contract.name.replace("-", "_") in forms.NAMES
        assert lists_all == is_offered == (contract.name not in EXCEPTIONS), contract.name


@pytest.mark.parametrize("contract", CONTRACTS)
@pytest.mark.parametrize(
    ("form", "key", "value"),
    [("numpy", "arrays", "numpy"), ("one_row", "shape", "row"), ("sequences", "shape", "sequence")],
)
def test_correct_code_passes_in_each_form(check, contract, form, key, value):
    result = check(contract, form)
    assert [finding.sentence for finding in result.findings] == []
    assert (result.status, result.problems, result.domain[key]) == ("pass", (), value)


@pytest.mark.parametrize("contract", CONTRACTS)
def test_an_offset_that_wraps_at_32_bits_is_caught(check, contract):
    result = check(contract, "wrapping")
    assert result.findings
    for finding in result.findings:
        assert re.search(r"row stride \d{10}", "\n".join(finding.details)), finding


def entropy_of_one_row_in_bits(logits):
    logits.dot(logits)  # It raises for a batch.
    return torch.special.entr(logits.float().softmax(0)).sum() / math.log(2)


@pytest.mark.slow
@pytest.mark.ci
def test_wrong_code_for_one_row_is_told_its_form_and_then_its_fault(cli):
    target = f"{__name__}:entropy_of_one_row_in_bits"
    run = cli("check", "entropy", target, "--examples", 5, "--no-corpus")
    assert "--domain shape=row" in run.out.splitlines()[-1]
    assert "FAIL entropy/value" in cli(*shlex.split(run.out.splitlines()[-1])[1:]).out


def test_no_axis_is_looked_up_by_its_key():
    package = Path(maskcheck.__file__).parent
    look_up = re.compile(r"""domain(\[|\.get\()["']""")
    assert [path for path in package.rglob("*.py") if look_up.search(path.read_text())] == []
