"""What the shared tests of every contract leave out: bad cases, domains, hints and diffs."""

import random

import pytest

from maskcheck import registry
from maskcheck.batch.logits import Logits
from maskcheck.contracts.penalties import compare
from maskcheck.contracts.penalties.call import Answer
from maskcheck.contracts.penalties.case import KEYWORDS, PenaltiesCase, Request, Run, length
from maskcheck.kit import Scope
from maskcheck.runner import drawing
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.penalties import planted

CONTRACT = registry.contract("penalties")
TWO_ROWS = Logits(2, ((1.0, 2.0),) * 2)


def scope_of(keywords=KEYWORDS, **domain):
    defaults = {key: option.values[0] for key, option in CONTRACT.domain.options.items()}
    chosen = {key.replace("_", "-"): value for key, value in domain.items()}
    return Scope(defaults | chosen, frozenset(keywords), frozenset())


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"output_tokens": (2,)}, "from 0 to 1"),
        ({"logit_bias": ((-1, 1.0),)}, "from 0 to 1"),
        ({"logit_bias": ((0, 1.0), (0, 2.0))}, "each token once"),
        ({"prompt_tokens": (Run(0, 10**12),)}, "would expand"),
        ({"frequency_penalty": float("nan")}, r"in \[-2, 2\]"),
        ({"repetition_penalty": 0.0}, r"in \(0, "),
        ({"presence_penalty": 1.0}, "differs between rows"),
    ],
)
def test_an_invalid_case_is_refused(fields, message):
    with pytest.raises(ValueError, match=message):
        PenaltiesCase(TWO_ROWS, (Request(), Request(**fields)))


@pytest.mark.parametrize(
    "scope",
    [
        scope_of(params="per-row", repetition="extreme", values="extreme", dtype="float16"),
        scope_of(
            ("output_tokens", "repetition_penalty"),
            params="scalar",
            history="short",
            layout="contiguous",
            rows="non-empty",
        ),
    ],
)
def test_drawn_cases_are_inside_the_domain(scope):
    drawn = []
    for stage in CONTRACT.cases.stages(scope):
        examples = 2 if stage.name == "tall" else 15
        drawing.find(stage.cases, drawn.append, examples, random.Random(0))
    assert len(drawn) > 50
    assert [case for case in drawn if CONTRACT.domain.fit(case, scope) != case] == []


def test_a_case_is_not_restated_without_a_keyword_that_it_needs():
    case = PenaltiesCase(TWO_ROWS, (Request(output_tokens=(0,), presence_penalty=1.0),) * 2)
    assert CONTRACT.domain.fit(case, scope_of(("output_tokens", "presence_penalty"))) == case
    assert CONTRACT.domain.fit(case, scope_of(("output_tokens", "frequency_penalty"))) is None


def test_narrow_domains_keep_the_aimed_cases_at_their_own_limits():
    scope = scope_of(history="short", bias_tokens="few")
    fitted = filter(
        None, (CONTRACT.domain.fit(case, scope) for case in CONTRACT.cases.aimed(scope))
    )
    requests = {request for case in fitted for request in case.requests}
    assert max(length(request.history) for request in requests) == 2048
    assert max(len(request.logit_bias) for request in requests) == 1024


def for_python_numbers(logits, *, output_tokens, presence_penalty):
    for row, output in enumerate(output_tokens):
        logits[row, list(set(output))] -= float(presence_penalty)


@pytest.mark.parametrize(
    ("target", "hints"),
    [(for_python_numbers, ["params=scalar"]), (planted.negative_presence_is_off, [])],
)
def test_an_unsupported_form_gets_a_hint_and_a_bug_gets_none(target, hints, monkeypatch):
    monkeypatch.setattr("maskcheck.runner.shrinking._SECONDS", 0)
    options = Options(examples=80, shipped=False, domain={"history": "short"})
    result = run_check("penalties", target, options)
    assert result.status == "fail"
    assert [hint.rpartition("--domain ")[2] for hint in result.hints] == hints


def test_a_diff_names_the_first_token_that_rounds_differently():
    case = PenaltiesCase(TWO_ROWS, (Request(),) * 2)
    rounded = TWO_ROWS.array.copy()
    assert compare.differ(case, Answer(TWO_ROWS.array), Answer(rounded)) is None
    rounded[1, 0] = 1.0000001
    difference = compare.differ(case, Answer(TWO_ROWS.array), Answer(rounded))
    assert difference.sentence.startswith("Token 0 of row 1 is 1.0 in the first and 1.0000001 ")
