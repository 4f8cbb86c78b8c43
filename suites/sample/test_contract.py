"""The sample contract as its user meets it."""

import pickle
import re
import time
from pathlib import Path

import pytest
import torch

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.draws.axes import power as pace
from maskcheck.contracts.draws.case.sample import SampleCase
from maskcheck.contracts.masks.case import KeepMaskCase
from maskcheck.corpus import codec, files
from maskcheck.errors import CannotCheck
from maskcheck.kit import Scope
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from maskcheck.runner.replay import run_replay
from maskcheck.targets.signatures import best_fit
from suites.sample import planted, samplers

CONTRACT = registry.contract("sample")
ROW = KeepMaskCase(Logits(3, ((0.0, -1.0, -2.0),)))


def check(target, contract="sample", **options):
    options = {"examples": 12, "shipped": False, "isolate": False, **options}
    return run_check(contract, target, Options(**options))


def statuses(result):
    return {claim.id.partition("/")[2]: claim.status for claim in result.properties}


def plain(logits):
    return logits.float().softmax(1).multinomial(1)


def slow(logits):
    time.sleep(0.03 * len(logits))
    return plain(logits)


def test_a_pass_states_its_power():
    result = check(plain, domain={"power": "0.01"})
    (size,) = re.findall(r"distortion of (\S+) in total variation", " ".join(result.notes))
    assert result.status == "pass"
    assert float(size) <= 0.01


def test_a_slower_target_gets_less_power():
    rates = [1e7, 100_000, 600, 130, 100]
    scope = Scope({}, frozenset(), frozenset())
    assert [
        pace.POWER.affordable(lambda batch, r=rate: batch / r, "", scope) for rate in rates
    ] == [
        "0.01",
        "0.02",
        "0.16",
        "0.32",
        "none",
    ]


def test_a_target_too_slow_for_any_power_does_not_pass():
    with pytest.raises(CannotCheck, match=r"(?s)draws a second, too few.*--domain power=none"):
        check(slow)


def test_without_power_the_statistical_properties_do_not_run():
    result = statuses(check(plain, domain={"power": "none"}))
    assert (result["support"], result["distribution"]) == ("pass", "not-run")
    assert result["independent"] == "not-run"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda logits: plain(logits).float(), "a tensor of float32"),
        (lambda logits: str(plain(logits)), "a value of type str"),
        (lambda logits: plain(logits)[..., None], "not integer token ids of shape"),
    ],
)
def test_a_wrong_result_is_named_and_nothing_else_passes(answer, words):
    result = check(answer, stop_at_first=True)
    assert words in result.findings[0].sentence
    assert statuses(result)["support"] == "not-run"


def test_keep_mask_sends_a_token_returning_function_to_sample_at_once():
    calls = []

    def draws(logits, *, top_k):
        calls.append(logits)
        return plain(logits)

    with pytest.raises(CannotCheck, match="maskcheck check sample"):
        check(draws, "keep-mask")
    assert len(calls) == 1


def test_sample_sends_a_mask_to_keep_mask():
    with pytest.raises(CannotCheck, match="maskcheck check keep-mask"):
        check(lambda logits: logits > 0)


def one_row_at_a_time(logits, *, top_k):
    rows = [row.float().topk(min(top_k, len(row))) for row in logits]
    return torch.cat([ids[best.softmax(0).multinomial(1)] for best, ids in rows])


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("target", "keys"),
    [
        (one_row_at_a_time, ["rows=non-empty", "top-k=in-range"]),
        (lambda probs: probs.multinomial(1), ["input=probabilities"]),
    ],
)
def test_a_correct_sampler_is_told_its_domain_even_at_low_power(target, keys):
    result = check(target, examples=100, domain={"power": "0.08", "params": "scalar"})
    assert [key for key in keys if key not in " ".join(result.hints)] == []


def test_a_replay_tells_a_mask_from_a_sampler_by_its_keywords():
    both = [registry.contract("keep-mask"), CONTRACT]
    assert best_fit(both, lambda logits, top_k: None, "f") == "keep-mask"
    assert best_fit(both, samplers.hashed_gumbel, "f") == "sample"
    lone = [registry.contract("determinism-config"), CONTRACT]
    assert best_fit(lone, lambda config: None, "f") == "determinism-config"


def test_a_statistical_finding_replays_to_the_same_counts(tmp_path):
    target = planted.gumbel_with_the_wrong_sign
    options = {"properties": ["distribution"], "stop_at_first": True, "report": tmp_path}
    (finding,) = check(target, examples=30, domain={"power": "0.02"}, **options).findings
    stored, _ = files.read_all([tmp_path / "cases"])
    (again,) = run_replay(stored, target, Options(isolate=False))
    assert [one.sentence for one in again.findings] == [finding.sentence]


def test_the_outcome_is_small_whatever_the_target_returns():
    domain = {key: option.values[0] for key, option in CONTRACT.domain.options.items()}
    scope = Scope(domain, frozenset(), frozenset(p.name for p in CONTRACT.properties) - {"seeded"})
    for target in (plain, lambda logits: torch.randint(2**40, (len(logits),))):
        assert (
            len(pickle.dumps(CONTRACT.call(target, SampleCase(ROW, 4000, 8), scope, "cpu"))) < 4000
        )


def test_a_check_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    check(plain, examples=2, domain={"power": "none"})
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    "changes", [{"repeats": 10**9}, {"repeats": 0}, {"calls": 3}, {"seed": -1}, {"run": 0}]
)
def test_a_case_file_cannot_ask_for_too_much(changes):
    with pytest.raises(codec.DecodeError):
        codec.decode({**codec.encode(SampleCase(ROW)), **changes}, SampleCase)


@pytest.mark.slow
@pytest.mark.ci
def test_the_manuals_sampler_fails_as_shown_and_the_report_draws_frequencies(cli, tmp_path):
    page = (Path(__file__).parents[2] / "docs/reference/contracts/sample.md").read_text()
    code, command, shown = re.findall(r"```\w+\n(.*?)```", page, re.DOTALL)[:3]
    (tmp_path / "mysampler.py").write_text(code)
    assert shown in cli(*command.split()[1:], "--device", "cpu").out
    target = "suites.sample.planted:divides_by_the_temperature_twice"
    cli("check", "sample", target, "--examples", 30, "--device", "cpu", "--report", "out")
    assert 'class="frequencies"' in (tmp_path / "out/report.html").read_text()
