"""The device logic. No test here uses a GPU: those that seem to are on the stand-in."""

import json

import pytest

import maskcheck
from maskcheck.errors import CannotCheck
from maskcheck.runner.workers import devices
from suites import standin

PASSED = {"status": "pass", "sizes": [], "problems": 0}


def in_ci(test):
    return pytest.mark.slow(pytest.mark.ci(test))


@pytest.mark.parametrize(
    ("asked", "gpus", "backend", "cards"),
    [
        ("auto", 0, "gloo", ["cpu"] * 3),
        ("auto", 4, "nccl", ["cuda:0", "cuda:1", "cuda:2"]),
        ("cuda", 2, "gloo", ["cuda:0", "cuda:1", "cuda:0"]),
        ("cuda:1", 4, "gloo", ["cuda:1"] * 3),
    ],
)
def test_three_ranks_share_cards_only_on_gloo(monkeypatch, asked, gpus, backend, cards):
    monkeypatch.delenv("NCCL_MULTI_RANK_GPU_ENABLE", raising=False)
    placement = devices.place(asked, devices.ANY, gpus, ranks=3)
    assert (placement.backend, list(map(placement.device_of, range(3)))) == (backend, cards)


def test_nccl_shares_a_card_if_the_user_allows_it(monkeypatch):
    monkeypatch.setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1")
    assert devices.place("cuda", devices.ANY, gpus=1, ranks=2).backend == "nccl"


def test_cuda_without_a_gpu_is_refused():
    with pytest.raises(CannotCheck, match="there is no device cuda: torch sees 0"):
        devices.place("cuda", devices.ANY, gpus=0, ranks=2)


@pytest.mark.parametrize(
    ("asked", "ranks", "backend", "cards"),
    [
        ("xpu", 2, "xccl", ["xpu:0", "xpu:1"]),
        ("xpu:1", 2, "gloo", ["xpu:1", "xpu:1"]),
        ("mps", 1, "gloo", ["mps:0"]),
    ],
)
def test_other_kinds_of_device_are_placed_too(monkeypatch, asked, ranks, backend, cards):
    monkeypatch.setattr(f"torch.{asked[:3]}.device_count", lambda: ranks)
    placement = devices.place(asked, devices.ANY, devices.count(asked), ranks)
    assert (placement.backend, list(map(placement.device_of, range(ranks)))) == (backend, cards)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("xpu:99", r"there is no device xpu:99: torch sees \d XPU"),
        ("mps:9", r"there is no device mps:9: torch sees \d MPS"),
        ("gpu", "unknown device 'gpu'"),
        ("meta", "unknown device 'meta'"),
        ("cuda:x", "unknown device 'cuda:x'"),
    ],
)
def test_a_device_that_torch_lacks_is_refused(asked, message):
    with pytest.raises(CannotCheck, match=message):
        maskcheck.check("entropy", lambda logits: None, device=asked)


def test_a_group_waits_for_its_turn_but_not_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    refused = pytest.raises(CannotCheck, match="another check has held the GPUs")
    with devices.nccl_turn(0), refused, devices.nccl_turn(0.02):
        pass
    with devices.nccl_turn(0):
        pass


@in_ci
def test_a_diff_of_two_nccl_groups_ends_on_the_stand_in(spawn):
    words = ("diff", "sharded-keep-mask", "fast", "fast", "--device", "cuda", "--examples", 3)
    diff = spawn("-m", "maskcheck", *words, "--world-size", 2, env=standin.environment(2))
    out, err = diff.communicate(timeout=240)
    assert diff.returncode == 0, out + err
    assert "nccl" in out


@in_ci
def test_run_on_one_stand_in_card_runs_the_ranks_too(spawn):
    words = ("run", "--contract", "sharded-keep-mask", "--target", "fast", "--device", "cuda")
    run = spawn(
        "-m", "maskcheck", *words, "--examples", 3, "--no-corpus", env=standin.environment(1)
    )
    out, err = run.communicate(timeout=240)
    assert run.returncode == 0, out + err
    assert "gloo with CUDA tensors, 3 ranks" in out


@in_ci
def test_a_target_on_the_stand_in_gets_the_generator_of_its_card(spawn):
    words = ("check", "sample", "fast-unseeded", "--device", "cuda", "--domain", "power=none")
    run = spawn(
        "-m", "maskcheck", *words, "--examples", 3, "--no-corpus", env=standin.environment(1)
    )
    out, err = run.communicate(timeout=240)
    assert run.returncode == 0, out + err


OWN_BACKWARD = """
import torch

class Double(torch.autograd.Function):
    forward = staticmethod(lambda context, x: 2 * x)

    @staticmethod
    def backward(context, gradient):
        assert gradient.is_cuda
        two = torch.full((1, 1), 2, dtype=torch.float16, device="cuda")
        return torch.mm(gradient[None].half(), two, out_dtype=torch.float32)[0]

x = torch.ones(1, device="cuda", requires_grad=True)
Double.apply(x).sum().backward()
print(x.grad.item())
"""


@in_ci
def test_a_backward_pass_on_the_stand_in_works_on_its_card(spawn):
    out, err = spawn("-c", OWN_BACKWARD, env=standin.environment(1)).communicate()
    assert out == "2.0\n", err


def in_one_process(spawn, breaker):
    program = f"from suites.runner import device_targets as t; t.in_one_process({breaker!r})"
    out, err = spawn("-c", program, env=standin.environment(2)).communicate(timeout=240)
    assert out, err
    return json.loads(out)


@pytest.mark.slow
@pytest.mark.ci
def test_after_a_device_assert_on_the_stand_in_a_closure_stops_and_spoils_no_verdict(spawn):
    outcomes = in_one_process(spawn, "closure")
    assert (outcomes["second card"], outcomes["current card"]) == (PASSED, 0)
    (size,) = outcomes["breaks"]["sizes"]
    assert size > 40
    assert outcomes["breaks"]["problems"] == 1
    assert (outcomes["later closure"], outcomes["later on the cpu"]) == ("Unavailable", PASSED)


@in_ci
def test_after_a_device_assert_on_the_stand_in_a_function_goes_on_in_a_worker(spawn):
    outcomes = in_one_process(spawn, "function")
    (size,) = outcomes["breaks"]["sizes"]
    assert size > 40
    assert outcomes["breaks"]["problems"] == 0
    assert outcomes["later function"] == PASSED
