"""Right code in another call shape passes, at once or through a wrapper that runs as printed."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from maskcheck.errors import CannotCheck
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.targets.importing import load_path

FILE = Path(__file__).with_name("call_shapes.py")
MODULE = "suites.runner.call_shapes"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])


def check(contract, spec, lift=False, **domain):
    """As the command does, but in this process."""
    domain = {"params": "scalar", **domain} if contract == "keep-mask" else domain
    options = Options(examples=1, shipped=False, stop_at_first=True, domain=domain)
    target = load_path(spec, lift)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("maskcheck.runner.targets._spec_of", lambda function: spec)
        return run_check(contract, target, options)


def save_wrapper(said):
    """Does as it is told. Gives the words of the command to run next."""
    printed = re.search(r"Save this as (\S+\.py).*?:\n\n(.*)\n\nThen run:\n(.*)", said, re.DOTALL)
    Path(printed[1]).write_text(printed[2])
    return shlex.split(printed[3])[1:]


def refusal(*arguments):
    with pytest.raises(CannotCheck) as refused:
        check(*arguments)
    return str(refused.value)


@pytest.mark.parametrize(
    "name", ["Entropy", "Entropy.forward", "Scorer.entropy", "Pipeline.entropy"]
)
def test_a_class_or_a_method_that_needs_no_arguments_is_checked_at_once(name):
    assert check("entropy", f"{MODULE}:{name}").status == "pass"


@pytest.mark.parametrize(
    ("contract", "place", "name", "lift"),
    [
        ("keep-mask", MODULE, "Warper", False),
        ("keep-mask", FILE, "Cutter.cut", True),
        ("keep-mask", MODULE, "Pipeline.cut", True),
        ("keep-mask", FILE, "TakesMetadata", False),
        ("keep-mask", MODULE, "make_filter", False),
        ("keep-mask", FILE, "top_k", False),
        ("keep-mask", MODULE, "parameter_first", False),
        ("keep-mask", MODULE, "packed", False),
        ("log-probs", FILE, "labels_first", True),
    ],
)
def test_the_printed_wrapper_passes(contract, place, name, lift):
    _, *words = save_wrapper(refusal(contract, f"{place}:{name}", lift))
    assert check(*words).status == "pass"


def test_a_wrapper_with_a_blank_gives_no_verdict_until_it_is_filled_in():
    _, *words = save_wrapper(refusal("entropy", f"{MODULE}:Pipeline.with_its_model"))
    assert "fill in model" in refusal(*words)


def test_an_object_that_cannot_be_built_is_no_finding():
    assert "NeedsAGroup() raised RuntimeError" in refusal("entropy", f"{MODULE}:NeedsAGroup")


PADDLE = """
import numpy
class Tensor:
    def __init__(self, values): self.values = values
    def __array__(self, dtype=None, copy=None): return self.values
to_tensor = Tensor
def entropy(tensor):
    scores = tensor.values.astype(float)
    probs = numpy.exp(scores - scores.max(-1, keepdims=True))
    probs /= probs.sum(-1, keepdims=True)
    return Tensor(-(probs * numpy.log(probs.clip(1e-300))).sum(-1))
"""


def test_code_for_a_library_without_a_converter_gets_a_wrapper():
    """The library here is a stand-in, with an array type of its own."""
    Path("paddle.py").write_text(PADDLE)
    Path("for_paddle.py").write_text("import paddle\ndef f(logits): return paddle.entropy(logits)")
    try:
        _, contract, spec, _, domain = save_wrapper(refusal("entropy", "for_paddle.py:f"))
        assert check(contract, spec, dtype=domain.removeprefix("dtype=")).status == "pass"
    finally:
        del sys.modules["paddle"]


@pytest.mark.slow
@pytest.mark.ci
def test_the_printed_command_runs(cli):
    refused = cli("check", "keep-mask", f"{FILE}:Warper")
    assert refused.status == 2
    words = save_wrapper(refused.err)
    assert cli(*words, "--examples", 1, "--domain", "params=scalar").status == 0


def test_a_top_k_that_cannot_be_turned_off_has_a_key_and_a_hint():
    def target(logits, top_k):
        assert 0 < top_k < logits.shape[-1]
        return (logits >= logits.topk(top_k).values[..., -1:]) & logits.isfinite()

    options = {"examples": 10, "shipped": False}
    failed = run_check("keep-mask", target, Options(domain={"params": "scalar"}, **options))
    assert "'top-k': 'below-vocab'" in failed.next_command
    domain = {"params": "scalar", "top-k": "below-vocab"}
    assert run_check("keep-mask", target, Options(domain=domain, **options)).status == "pass"


@pytest.mark.slow
@pytest.mark.ci
def test_a_sampler_without_a_greedy_path_is_told_so():
    def target(logits, temperature):
        probs = (logits.double() / temperature.unsqueeze(1)).softmax(-1)
        return (probs / probs.clone().exponential_()).argmax(-1)

    domain = {"power": "0.08", "wide-draws": "none", "masked-draws": "none"}
    result = run_check("sample", target, Options(examples=20, shipped=False, domain=domain))
    assert "'temperature': 'positive'" in result.next_command
    assert "'params': 'per-row'" in result.next_command


def test_code_for_log_probs_gets_them_only_if_its_parameter_says_so():
    def target(logprobs, min_p):
        probs = logprobs.double().exp()
        return (probs >= min_p * probs.amax(-1, keepdim=True)) & logprobs.isfinite()

    options = Options(examples=15, shipped=False, stop_at_first=True, domain={"params": "scalar"})
    result = run_check("keep-mask", target, options)
    assert (result.status, result.domain["input"]) == ("pass", "log-probs")
    options = Options(examples=100, shipped=False, stop_at_first=True, domain={"params": "scalar"})
    assert run_check("keep-mask", lambda logits, min_p: target(logits, min_p), options).findings
