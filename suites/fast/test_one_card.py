"""`make gpu`: which parts it has, how it stops one, and its report, on the stand-in for a GPU."""

import dataclasses

import pytest

from benchmarks.gpu import parts
from benchmarks.gpu.__main__ import run_part
from benchmarks.speed import gpu_steps, logits
from maskcheck import registry
from maskcheck.report.files import read_report
from suites import standin


def by_name(cards):
    return {part.name: part for part in parts.all_parts(cards)}


def test_every_target_that_runs_on_cuda_is_in_a_part():
    every = by_name(1).values()
    for contract in registry.contracts():
        own = [part for part in every if f"--contract={contract.name}" in part.command]
        for name, target in registry.bundled(contract.name).items():
            run = any(f"--target={name}" in part.command for part in own)
            named = any(line.startswith(f"{name}: ") for part in own for line in part.left_out)
            on_cuda = contract.signature.uses_device and "cuda" in target.adapter.devices
            assert run + named == on_cuda, (contract.name, name)


def test_a_missing_package_leaves_its_targets_out_and_fails_nothing(monkeypatch):
    installed = registry.version_of
    monkeypatch.setattr(registry, "version_of", lambda n: "" if n == "xgrammar" else installed(n))
    part = by_name(1)["fast-guided-decoder"]
    assert "--target=fast" not in part.command
    assert "fast: xgrammar is not installed" in part.left_out


@pytest.mark.parametrize(
    ("cards", "setting", "nccl", "why"),
    [
        (1, "0", (2, 30, 1), "set NCCL_MULTI_RANK_GPU_ENABLE=1"),
        (1, "1", (2, 29, 7), "needs NCCL 2.30"),
        (1, "1", (2, 30, 1), None),
        (2, "0", (2, 27, 0), None),
    ],
)
def test_two_nccl_ranks_on_one_card_are_opt_in(monkeypatch, cards, setting, nccl, why):
    monkeypatch.setenv(parts.SHARE_A_CARD, setting)
    monkeypatch.setattr("torch.cuda.nccl.version", lambda: nccl)
    found = by_name(cards)
    not_run = found["fast-sharded-keep-mask-nccl-2"].not_run
    assert why in not_run if why else not not_run
    assert found["fast-sharded-keep-mask-gloo-3"].environment == {parts.SHARE_A_CARD: "0"}


@pytest.mark.slow
@pytest.mark.ci
def test_a_part_fails_by_its_status_or_is_stopped_at_its_limit(tmp_path):
    (tmp_path / "waits.py").write_text("import time; time.sleep(600)")
    (tmp_path / "fails.py").write_text("print('why'); raise SystemExit(3)")
    waits = parts.Part("one", ("waits",), {"PYTHONPATH": str(tmp_path)})
    stopped = run_part(waits, tmp_path, 0.5)
    assert (stopped.verdict, stopped.failed) == ("STOPPED after 0.5 s", True)
    failed = run_part(dataclasses.replace(waits, command=("fails",)), tmp_path, 600)
    assert (failed.verdict, failed.failed) == ("FAILED (exit status 3)", True)
    assert (tmp_path / "log").read_text() == "why\n"


@pytest.mark.slow
@pytest.mark.ci
def test_parts_that_are_run_apart_leave_one_report(spawn, tmp_path):
    for name in ("fast-bitmask-valid", "nccl-tests"):
        run = spawn("-m", "benchmarks.gpu", name, "--report", "r", env=standin.environment(1))
        out, err = run.communicate()
        assert run.returncode == 0, out + err
    summary = (tmp_path / "r/summary.md").read_text()
    assert summary.startswith(f"# make gpu on 1 x {standin.NAME}")
    assert "| fast-bitmask-valid | passed |" in summary
    assert "| nccl-tests | not run: it needs two GPUs |" in summary
    assert "| kernels | not run: it has not had its turn |" in summary
    results = read_report(tmp_path / "r").results
    assert {result.target for result in results} == {"fast", "fast-torch", "fast-triton"}


_OF_THE_STEP = "graph_of_the_step or nothing_waits or way_to_wait"


@pytest.mark.slow
@pytest.mark.parametrize(
    "chosen",
    [
        pytest.param(_OF_THE_STEP, marks=pytest.mark.ci, id="step"),
        pytest.param(f"not ({_OF_THE_STEP})", id="rest"),
    ],
)
def test_the_gpu_tests_of_the_draws_pass_on_the_stand_in(spawn, chosen):
    """Among them: a graph of the step is replayed, and nothing waits for the card."""
    tests = parts.ROOT / "suites/fast/test_gpu_draws.py"
    words = ("-m", "pytest", "-q", "--require-gpus", tests, "-k", chosen)
    run = spawn(*words, env=standin.environment(1))
    out, err = run.communicate()
    assert run.returncode == 0, out + err


def our_entries_in_the_gpu_races():
    x = logits.synthetic("gaussian", 2, 2000).cuda()
    p = x.softmax(1).expand(3, -1, -1)
    races = [(x, *gpu_steps.step_field(x, each, {})) for each in gpu_steps.REQUESTS.values()]
    for given, field, right in races:
        assert len(field) >= 2
        assert all(right(contestant.run(given)) for contestant in field.values())
    assert not races[0][2](x.argmin(1))
    field, right = gpu_steps.verification_field(p, p[:, 1:], {})
    assert all(right(contestant.run(p)) for contestant in field.values())
    assert not right(field["fast-triton"].run(p) + 1)
    field, right = gpu_steps.penalties_field(x, {})
    assert not right(x)
    field["fast-triton"].run(x)
    assert right(x)


@pytest.mark.slow
def test_our_entries_in_the_gpu_races_are_right_on_the_stand_in(spawn):
    code = f"from {__name__} import *; our_entries_in_the_gpu_races()"
    run = spawn("-c", code, env=standin.environment(1))
    out, err = run.communicate()
    assert run.returncode == 0, out + err
