"""Only the target's own exceptions are findings, and a diff blames no right target."""

import dataclasses
import shlex
import types

import pytest
import torch

from maskcheck import registry
from maskcheck.cli import commands
from maskcheck.errors import OwnError
from maskcheck.fast import sampling_keep_mask, token_log_probs
from maskcheck.kit import Adapter
from maskcheck.report import diffs
from maskcheck.runner import diff as diffing
from maskcheck.runner import targets
from maskcheck.runner.check import run_check
from maskcheck.runner.examiner import open_examiner
from maskcheck.runner.options import Options
from maskcheck.runner.workers import calling
from maskcheck.targets.naming import Naming
from suites.bitmask_valid.planted import by_words

QUICK = Options(examples=5, shipped=False, stop_at_first=True)


def diff(contract, first, second, **options):
    return diffing.run_diff(contract, first, second, Options(**options), lambda *_: None)


def call_adapter(source):
    """Calls a keep-mask adapter with this body, as if it were in maskcheck/engines."""
    module = {"__name__": "maskcheck.engines.example", "torch": torch, "fast": sampling_keep_mask}
    exec(f"from maskcheck.kit import *\nkeep = lambda logits, top_k: {source}", module)
    contract = registry.contract("keep-mask")
    target, _ = calling.prepare(contract, module["keep"], "x", "cpu", Naming(), bundled=True)
    with open_examiner(
        contract, targets.resolve("", sampling_keep_mask), QUICK, infer=False
    ) as one:
        scope = dataclasses.replace(one.scope, keywords=frozenset(["top_k"]))
    return calling.call(contract, target, contract.conventions.probes[0], scope, "cpu")


@pytest.mark.parametrize("source", ["top_k.missing", "torch.nn.functional.pad(logits, (1,))"])
def test_an_adapters_own_line_is_no_finding(source):
    with pytest.raises(OwnError, match="error in maskcheck, and no finding"):
        call_adapter(source)


@pytest.mark.parametrize("source", ["fast(logits, top_k='x')", "as_target(torch.topk)(logits, 99)"])
def test_what_an_adapter_calls_is_the_target(source):
    assert call_adapter(source).property == "runs"


def test_a_contracts_own_call_is_no_finding(monkeypatch):
    monkeypatch.setattr("maskcheck.contracts.masks.call.reading.kept_in", None)
    with pytest.raises(OwnError, match=r"TypeError.*contracts/masks/call/whole.py"):
        run_check("keep-mask", sampling_keep_mask, QUICK)


def test_a_contract_that_catches_exceptions_tells_its_own_too(monkeypatch):
    monkeypatch.setattr("maskcheck.contracts.masks.call.sharded.call_in_form", None)
    with pytest.raises(OwnError):
        run_check("sharded-keep-mask", lambda shard, top_k: 0, QUICK.but(world_size=1))


@pytest.mark.parametrize(
    ("contract", "target"),
    [
        ("entropy", torch.logsumexp),
        ("grammar-matcher", lambda *_: types.SimpleNamespace(fill=divmod)),
    ],
)
def test_compiled_code_of_the_users_is_the_target(contract, target):
    (finding,) = run_check(contract, target, QUICK).findings
    assert finding.sentence.startswith("The target raised TypeError")


def test_any_other_exception_of_ours_is_exit_2(cli, monkeypatch):
    monkeypatch.setattr(commands, "listing", None)
    ended = cli("list")
    assert ended.status == 2
    assert "error in maskcheck" in ended.err


def takes_a_float(logits, tokens, temperature=1.0):
    return token_log_probs(logits, tokens, temperature=float(temperature), backend="torch")


@pytest.mark.slow
@pytest.mark.ci
def test_a_diff_hints_at_the_domain_of_the_target_at_fault():
    found = diff("log-probs", takes_a_float, token_log_probs, examples=20)
    assert found.hints.domain == {"params": "scalar"}


@pytest.mark.slow
@pytest.mark.ci
def test_the_command_that_a_diff_prints_gives_the_true_verdict(cli):
    words = ("diff", "log-probs", f"{__name__}:takes_a_float", "fast-torch", "--examples", 20)
    first = cli(*words, "--at", "temperature=0.7", "--limit", "nats.mean=0.001")
    again = cli(*shlex.split(first.out.splitlines()[-1])[1:])
    assert again.status == 0
    assert "within the limits" in again.out


def test_an_adapter_keeps_its_form_and_its_bounds_in_a_diff():
    own = {"params": "per-row", "dtype": "bfloat16", "values": "extreme"}
    target = types.SimpleNamespace(adapter=Adapter("x", "log-probs", None, domain=own))
    for_both = {"values": "ordinary", "precision": "input"}
    given = Options(domain={"params": "scalar", "dtype": "float32", "shape": "any", **for_both})
    assert (
        diffing._options_for(registry.contract("log-probs"), target, given).target.domain
        == for_both
    )


def test_a_sampler_without_seeds_does_not_differ_from_itself():
    def draw(logits):
        return logits.double().softmax(-1).multinomial(1)

    assert diff("sample", draw, draw, examples=5, domain={"power": "none"}).differences == ()


def test_a_wrong_target_has_a_fault_but_no_difference_from_itself():
    def wrong(row, vocab_size):
        return not by_words(row, vocab_size)

    said = diffs.diff_text(diff("bitmask-valid", wrong, wrong, examples=5))
    assert "Both are the same target, and it has a fault" in said
    assert "differ" not in said.replace("no_difference", "").lower()
