"""The protocol's messages, the failure's program and timeline, and what the schedules reach."""

import ast
import dataclasses
import functools
import re

import pytest
import torch

from maskcheck import registry
from maskcheck.contracts.samplers.case import KEYWORDS, Admit, BatchSamplerCase, Request, Step
from maskcheck.contracts.samplers.long_lists import long_lists
from maskcheck.kit import CannotCheck
from maskcheck.report import files, text
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.batch_sampler import planted
from suites.batch_sampler.samplers import FromHistory, MovingRows
from suites.manual.test_examples import blocks

CONTRACT = registry.contract("batch-sampler")
# Without aimed cases, a check of a few examples takes a tenth of a second.
BRIEF = dataclasses.replace(CONTRACT, cases=dataclasses.replace(CONTRACT.cases, aimed=lambda _: ()))


def check(target, examples=3, **options):
    return run_check(BRIEF, target, Options(device="cpu", examples=examples, **options))


class Plain:
    def __init__(self, vocab_size, slots, eos_token):
        self.temperatures = {}

    def admit(self, request, prompt_tokens, output_tokens, *, temperature=1.0):
        self.temperatures[request] = temperature

    def step(self, requests, logits):
        temperatures = torch.tensor([self.temperatures[request] for request in requests])
        noise = -torch.empty_like(logits).exponential_().log()
        return (logits + temperatures[:, None] * noise).argmax(-1)

    def release(self, request):
        pass


def but(**methods):
    return type("Changed", (Plain,), methods)


def test_a_pass_names_the_keywords_that_admit_lacks():
    result = check(Plain)
    assert result.status == "pass"
    assert result.untested == (f"tokens, device, {', '.join(KEYWORDS[1:])} (not taken)",)


@pytest.mark.parametrize(
    ("target", "problem"),
    [
        (but(release=None), "has no method release"),
        (lambda vocab_size, slots, eos_token: None, "has no method admit"),
        (lambda logits: None, "too many positional arguments"),
        (but(step=lambda self, logits: None), r"step\(requests, logits\) cannot be called"),
        (but(admit=lambda self, a, b, c, *, top_k: None), "missing a required .*'top_k'"),
        (lambda vocab_size, slots, eos_token: 1 / 0, "building its object raised ZeroDivision"),
    ],
)
def test_a_target_of_the_wrong_shape_is_shown_the_protocol(target, problem):
    with pytest.raises(CannotCheck, match=f"(?s){problem}.*sampler.step.*sampler.release"):
        check(target)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (lambda tokens: [*tokens, 0], "tokens for 2 requests, and was given 1"),
        (lambda tokens: None, "None as the tokens"),
        (lambda tokens: tokens[:, None], "as a token, which is not an integer"),
        (lambda tokens: tokens.float(), "as a token, which is not an integer"),
        (lambda tokens: tokens - 100, "in a vocabulary of"),
        (lambda tokens: (tokens, []), "log-probs for 0 requests"),
        (lambda tokens: (tokens, tokens.float()), "not a dict from token to number"),
    ],
)
def test_an_answer_that_cannot_be_read_is_shown_the_protocol(answer, problem):
    target = but(step=lambda *arguments: answer(Plain.step(*arguments)))
    (finding,) = check(target, stop_at_first=True).findings
    assert finding.property == "batch-sampler/output"
    assert problem in finding.sentence
    assert "  sampler.release(request)" in finding.details


def test_a_tuple_of_two_tokens_is_not_taken_for_tokens_and_log_probs():
    assert check(but(step=lambda *arguments: tuple(Plain.step(*arguments))), 8).status == "pass"


@pytest.mark.parametrize(
    ("limit", "error", "status"),
    [(64, ValueError, "pass"), (64, IndexError, "fail"), (0, ValueError, "fail")],
)
def test_only_a_long_list_may_be_refused_and_only_with_value_error(limit, error, status):
    class Limited(MovingRows):
        def admit(self, request, prompt_tokens, output_tokens, **keywords):
            if len(keywords.get("logit_bias", ())) > limit:
                raise error("too many")
            super().admit(request, prompt_tokens, output_tokens, **keywords)

    cases = dataclasses.replace(CONTRACT.cases, aimed=lambda _: long_lists())
    options = Options(device="cpu", examples=3, stop_at_first=True)
    result = run_check(dataclasses.replace(CONTRACT, cases=cases), Limited, options)
    assert result.status == status
    assert ("raise ValueError in admit" in text.full(result)) == (error is IndexError)


def test_a_keyword_of_admit_under_another_name_is_asked_about_and_then_tested():
    def admit(self, request, prompt_tokens, output_tokens, *, temp=1.0):
        self.temperatures[request] = temp or 1.0  # It is never greedy.

    with pytest.raises(CannotCheck, match="--keyword temperature=temp"):
        check(but(admit=admit))
    (finding,) = check(but(admit=admit), keywords={"temperature": "temp"}).findings
    assert finding.property == "batch-sampler/greedy"
    assert "temp=0.0" in "".join(finding.program)


@pytest.mark.slow
@pytest.mark.ci
def test_the_manuals_sampler_passes_and_fails_as_shown_without_its_reset(monkeypatch, tmp_path):
    source = blocks("docs/reference/contracts/batch-sampler.md", "python")[1]
    assert len(source.splitlines()) < 50
    names = {}
    exec(source, names)
    assert check(names["Sampler"], 20).status == "pass"
    (tmp_path / "mysampler.py").write_text(re.sub(r" *self.counts\[slot\] = 0\n", "", source))
    monkeypatch.chdir(tmp_path)
    failure = text.full(check("mysampler:Sampler", 100, properties=["greedy"], stop_at_first=True))
    assert (
        blocks("docs/reference/contracts/batch-sampler.md", "text")[0].rpartition("\n  maskcheck")[
            0
        ]
        in failure
    )


@pytest.mark.slow
@pytest.mark.ci
def test_a_lifted_sampler_that_names_cuda_runs_on_a_cpu(cli, tmp_path):
    source = blocks("docs/reference/contracts/batch-sampler.md", "python")[1]
    source = source.replace("slots, vocab_size)", "slots, vocab_size, device='cuda')")
    source = source.replace("logits = logits -", "logits = logits.to('cuda') -")
    assert source.count("cuda") == 2
    (tmp_path / "gpu.py").write_text(source)
    words = ("gpu.py:Sampler", "--lift", "--examples", 3, "--device", "cpu")
    assert cli("check", "batch-sampler", *words).status == 0


@functools.cache
def shrunk(target, name):
    result = check(target, 100, properties=[name], stop_at_first=True)
    return result, next(one for one in result.findings if one.property.endswith(name))


@pytest.mark.parametrize(
    ("target", "name", "operations"),
    [
        (planted.AllowedIdsSwappedThroughAView, "allowed-ids", 3),  # Two admits, and a step.
        pytest.param(planted.StalePresencePenalty, "greedy", 4, marks=pytest.mark.slow),
        (planted.ReseededOnResuming, "preemption", 5),
    ],
)
def test_a_failure_shrinks_to_the_fewest_operations(target, name, operations):
    _, finding = shrunk(target, name)
    assert len(finding.case["case"]["operations"]) <= operations
    assert finding.notes == ()


def printed_by(finding, capsys):
    source = "\n".join(finding.program)
    assert "maskcheck" not in source
    exec(source, {})
    return [ast.literal_eval(line)[0] for line in capsys.readouterr().out.splitlines()]


def test_the_program_runs_and_ends_with_the_wrong_token(capsys):
    _, finding = shrunk(planted.AllowedIdsSwappedThroughAView, "allowed-ids")
    (wrong,) = (cell for cell in finding.picture["cells"] if cell["wrong"])
    assert printed_by(finding, capsys)[-1][wrong["row"]] == wrong["token"]
    assert f"Request {wrong['request']} gave token {wrong['token']}," in finding.sentence


def test_the_program_of_a_seed_shows_both_runs(capsys):
    _, finding = shrunk(planted.ReseededOnResuming, "preemption")
    tokens = printed_by(finding, capsys)
    assert tokens[: len(tokens) // 2] != tokens[len(tokens) // 2 :]


def test_the_program_of_an_exception_raises_it(capsys):
    _, finding = shrunk(planted.PreemptionLeaksASlot, "runs")
    with pytest.raises(RuntimeError, match="no free slot"):
        printed_by(finding, capsys)


def test_the_page_has_the_program_and_the_timeline(tmp_path):
    result, finding = shrunk(planted.AllowedIdsSwappedThroughAView, "allowed-ids")
    files.finish([result], tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert page.count('<g class="kept wrong">') == 1
    assert '<figure class="timeline">' in page
    assert finding.program[-1] in page
    assert finding.program[-1] in text.full(files.read_report(tmp_path).results[0])


@pytest.mark.slow
@pytest.mark.ci
def test_a_default_check_reaches_every_change_and_size():
    result = run_check(CONTRACT, MovingRows, Options(device="cpu"))
    assert {claim.status for claim in result.properties} == {"pass"}
    assert result.reached.keys() >= {"over-256-rows", "over-256-steps"}
    for tag in ("every-slot-full", "slot-reused", "resumed", "sat-out", "reordered", "ended"):
        assert result.reached[tag] >= 30, tag


@pytest.mark.slow
@pytest.mark.ci
def test_a_pinned_order_that_is_not_the_samplers_fails():
    (finding,) = check(
        FromHistory, conventions={"temperature": "first"}, stop_at_first=True
    ).findings
    assert finding.property == "batch-sampler/frequencies"


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"operations": (Admit(1),)}, "names a request"),
        ({"operations": (Step((0,), 10**9),)}, "rows are allowed"),
        ({"eos_token": 2}, "every token"),
        ({"columns": (0, 1)}, "a logit for each"),
    ],
)
def test_an_invalid_case_is_refused(changes, problem):
    with pytest.raises(ValueError, match=problem):
        BatchSamplerCase(2, 1, 1, (0,), (Request(((0.0,),)),), ()).but(**changes)
