"""Real process groups: ours at each world size, ranks that misbehave, and torchrun."""

import socket

import pytest

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.masks.axes import SHARDED_AXES
from maskcheck.contracts.masks.case import KeepMaskCase, ShardedCase
from maskcheck.errors import CannotCheck
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.sharded_keep_mask import planted


def check(target, **options):
    return run_check("sharded-keep-mask", target, Options(**{"device": "cpu", **options}))


def assert_clean(result, where):
    assert [finding.sentence for finding in result.findings] == []
    # `invariant` compares each mask with the one from a single rank, so all sizes agree.
    not_passed = {p.id.partition("/")[2] for p in result.properties if p.status != "pass"}
    assert not_passed <= ({"collectives", "nccl-safe"} if result.world_size == 1 else set())
    assert result.where == where


@pytest.mark.parametrize(
    "size", [1, 3, *(pytest.param(size, marks=pytest.mark.slow) for size in (2, 4))]
)
def test_ours_gives_the_same_right_masks_at_each_world_size(size):
    result = check("fast", world_size=size, examples=120)
    assert_clean(result, "gloo")
    if size > 1:
        wanted = {"subgroup", "padding-only-rank", "tie-across-shards", "partial-chunk"}
        assert wanted | {"no-row-active", "invalid-argument"} <= result.reached.keys()


@pytest.mark.slow
def test_ours_passes_10_000_cases():
    assert_clean(check("fast", examples=10_000, seed=1), "gloo")


@pytest.mark.nccl
@pytest.mark.parametrize("every_gpu", [False, True])
def test_ours_passes_on_nccl(every_gpu):
    import torch

    size = torch.cuda.device_count() if every_gpu else 2
    assert_clean(check("fast", device="cuda", world_size=size), "nccl")


@pytest.mark.nccl
@pytest.mark.parametrize(
    ("target", "caught_by"),
    [
        (planted.AllGather, None),
        (planted.PaddingOnlyRankSkipsTheGather, "collectives"),
        (planted.TensorOnAnotherDevice, "nccl-safe"),
    ],
)
def test_planted_targets_on_nccl(target, caught_by):
    result = check(target, device="cuda", world_size=2, examples=100, stop_at_first=True)
    assert result.where == "nccl"
    assert [f.property.partition("/")[2] for f in result.findings] == [caught_by] * bool(caught_by)


def test_one_rank_runs_in_this_process_so_closures_work():
    result = check(lambda x, **options: planted.AllGather(x, **options), world_size=1, examples=40)
    assert (result.status, result.where) == ("pass", "cpu")
    with pytest.raises(CannotCheck, match="top level of a file"):
        check(lambda x, top_k: x)


@pytest.mark.slow
@pytest.mark.parametrize(
    "target", [planted.WholeBatchParametersInEachChunk, planted.ParametersByActivePosition]
)
def test_parameters_of_the_wrong_row_shrink_to_three_rows_at_most(target):
    findings = check(target, shipped=False, stop_at_first=True).findings
    assert min(len(f.case["case"]["whole"]["logits"]["rows"]) for f in findings) <= 3


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("target", "said"),
    [
        (planted.RankOneRaises, "Rank 1 raised RuntimeError: planted"),
        (planted.RankOneDies, "Rank 1 died of SIGSEGV"),
        (planted.RankOneHangs, "Rank 1 hung at planted.py"),
    ],
)
def test_a_rank_that_misbehaves_is_named_and_the_run_goes_on(cli, target, said):
    shipped = registry.contract("sharded-keep-mask").cases.shipped
    # The first of these has two rows in a chunk, which sets the fault off. The second has one.
    cases = [shipped / f"sharded-keep-mask-{name}.json" for name in ("two-rows", "shards-differ")]
    spec = f"{target.__module__}:{target.__name__}"
    run = cli("replay", *cases, "--target", spec, "--timeout", 3, "--device", "cpu")
    assert run.status == 1
    assert said in run.out
    assert "1 finding in 2 cases" in run.out


@pytest.mark.slow
@pytest.mark.ci
def test_two_torchrun_agents_report_a_fault_once(spawn):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    target = "suites.sharded_keep_mask.planted:InactiveRowsAllFalse"
    agents = [
        spawn(
            *("-m", "torch.distributed.run", "--nnodes", 2, "--nproc-per-node", 1),
            *("--node-rank", node, "--master-addr", "127.0.0.1", "--master-port", port),
            *("-m", "maskcheck", "check", "sharded-keep-mask", target),
            *("--examples", 40, "--device", "cpu"),
            env={"GLOO_SOCKET_IFNAME": "lo"},
        )
        for node in (0, 1)
    ]
    outs = [agent.communicate(timeout=240)[0] for agent in agents]
    assert [agent.returncode for agent in agents] == [1, 1]
    assert outs[0].count("FAIL sharded-keep-mask/inactive-rows") == 1
    assert "(gloo, 2 ranks)" in outs[0]
    assert outs[1] == ""


def test_a_default_check_has_three_ranks_and_a_real_group():
    result = check(planted.NoGroupMeansNotSharded, examples=10, shipped=False)
    assert (result.status, result.world_size) == ("pass", 3)
    assert "subgroup" in result.reached


def test_a_case_of_two_columns_runs_on_two_of_three_ranks_if_the_target_takes_no_padding():
    contract = registry.contract("sharded-keep-mask")
    scope = SHARDED_AXES.scope({}, ["tp_group", "top_k"], world_size=3)
    case = ShardedCase(KeepMaskCase(Logits.of([[0.0, 1.0]]), top_k=1))
    assert contract.domain.fit(case, scope) == case.but(group="all-but-first")
