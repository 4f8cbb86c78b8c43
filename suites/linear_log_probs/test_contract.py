"""The aimed cases alone catch each planted fault of a fused head, and its hints are right."""

import datetime
import re

import pytest
import torch.distributed as dist

from maskcheck.batch.logits import Logits
from maskcheck.runner import shrinking
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.strategies import HeadCase
from suites import planted
from suites.linear_log_probs import planted as heads
from suites.linear_log_probs.fixed import broken

FAULTS = [entry for entry in planted.of("linear-log-probs") if entry.fails]
# The last of each property shows on the earliest case, or nearly.
ONE_OF_EACH = {entry.fails: entry for entry in FAULTS}.values()
IN_CI = [pytest.mark.slow, pytest.mark.ci]


@pytest.mark.parametrize(
    "entry",
    [pytest.param(one, id=one.id, marks=[] if one in ONE_OF_EACH else IN_CI) for one in FAULTS],
)
def test_each_fault_is_caught_on_every_seed(entry):
    assert entry.fails in broken(entry)


@pytest.mark.slow
@pytest.mark.parametrize(
    "entry", [one for one in FAULTS if one.target is not heads.casts_its_inputs_down]
)
def test_each_fault_is_caught_in_a_head_that_takes_only_bfloat16(entry):
    assert entry.fails in broken(entry, {"dtype": "bfloat16"})


def on_each_rank(rank, store):
    """One pair of processes serves all the faults, where each check would start its own."""
    minutes = datetime.timedelta(minutes=5)
    dist.init_process_group("gloo", f"file://{store}", minutes, world_size=2, rank=rank)

    def gather(answer):
        answers = [None, None]
        dist.all_gather_object(answers, answer)
        return answers

    def is_missed(entry):
        return entry.fails and entry.fails not in broken(entry, world_size=2, gather=gather)

    print([entry.id for entry in planted.of("sharded-linear-log-probs") if is_missed(entry)])
    dist.destroy_process_group()


@pytest.mark.slow
@pytest.mark.ci
def test_each_sharded_fault_is_caught_on_every_seed(spawn, tmp_path):
    code = f"from {__name__} import on_each_rank; on_each_rank(%d, {str(tmp_path / 'store')!r})"
    for process in [spawn("-c", code % rank) for rank in range(2)]:
        missed, errors = process.communicate(timeout=600)
        assert missed.splitlines()[-1:] == ["[]"], errors


def for_inference(hidden, weight, tokens):
    return heads.unfused(hidden.detach(), weight.detach(), tokens)


def whole_tiles(hidden, weight, tokens):
    assert hidden.shape[-1] % 128 == 0
    return heads.unfused(hidden, weight, tokens)


def only_sequences(hidden, weight, tokens):
    _, _, _ = hidden.shape
    return heads.unfused(hidden, weight, tokens)


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("target", "hint"),
    [
        (heads.detached_entropy, "gradients=log-probs"),
        (for_inference, "gradients=none"),
        (whole_tiles, "width=aligned"),
        (heads.divides_in_half_precision, "precision=input"),
    ],
)
def test_a_narrower_head_gets_its_hint_and_then_passes(target, hint, monkeypatch):
    monkeypatch.setattr(shrinking, "_SECONDS", 0)
    result = run_check("linear-log-probs", target, Options(examples=20, shipped=False))
    assert result.findings
    assert re.findall(r"--domain (\S+)", "\n".join(result.hints)) == [hint]
    domain = dict([hint.split("=")])
    assert (
        run_check("linear-log-probs", target, Options(examples=20, domain=domain)).status == "pass"
    )


def test_a_head_of_sequences_is_recognised():
    result = run_check("linear-log-probs", only_sequences, Options(examples=4, shipped=False))
    assert (result.status, result.domain["shape"]) == ("pass", "sequence")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tokens": (2,)}, "a token should be below 2"),
        ({"weight": ((1.0,), (1.0, 2.0))}, "every row of the weight should have 1 values"),
        ({"weight": ((1.0,), (float("nan"),))}, "every input should be a number"),
        ({"bias": (1.0,)}, "bias should have 2 values"),
        ({"temperature": 0.0}, "temperature should be finite"),
        ({"singles": (5,)}, "singles should be different tokens"),
        ({"repeated_to": 60_000, "vocab_size": 200_000}, "too much memory"),
    ],
)
def test_an_invalid_case_says_why(changes, message):
    with pytest.raises(ValueError, match=message):
        HeadCase(Logits(1, ((1.0,),)), ((0.0,), (1.0,)), (0,)).but(**changes)
