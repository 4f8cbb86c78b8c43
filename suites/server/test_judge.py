"""Every planted fault fails an aimed case of its property, and no correct server fails any."""

import contextlib
import dataclasses
import functools

import pytest

from maskcheck import registry
from maskcheck.contracts.servers.case import Request, ServerCase
from maskcheck.contracts.servers.judge import counts
from maskcheck.contracts.servers.judge.draws import is_unlikely
from maskcheck.contracts.servers.judge.expected import Setting
from maskcheck.contracts.servers.judge.text import judge_row
from maskcheck.contracts.servers.reply import Choice
from maskcheck.contracts.servers.survey import Habits
from maskcheck.corpus import files
from maskcheck.kit import Fault, frequencies
from maskcheck.oracle import next_token
from maskcheck.oracle.ending import ending_of
from maskcheck.oracle.keep_mask import PRECISIONS, Conventions
from maskcheck.runner import targets
from maskcheck.runner.check import run_check
from maskcheck.runner.examiner import open_examiner
from maskcheck.runner.options import Options
from suites.server import planted
from suites.server.faults import FAULTS
from suites.server.reference import Reference
from suites.server.serving import Response, serve

SERVER = registry.contract("server")


@pytest.fixture(scope="module")
def rewired():
    """One surveyed server, whose wiring a test may change."""
    wiring = {"answer": Reference()}
    with (
        serve(lambda call: wiring["answer"](call)) as address,
        open_examiner(SERVER, targets.resolve("server", address), Options()) as examiner,
    ):

        @contextlib.contextmanager
        def rewire(answer):
            wiring["answer"] = answer
            yield examiner

        yield rewire


@pytest.mark.parametrize("name", FAULTS)
def test_an_aimed_case_catches_each_fault(rewired, name):
    fault = FAULTS[name]
    with rewired(fault.in_front_of(Reference())) as examiner:
        scope = dataclasses.replace(examiner.scope, named=frozenset([fault.breaks]))
        verdicts = map(examiner.examine, SERVER.cases.aimed(scope))
        assert any(one.property == fault.breaks for verdict in verdicts for one in verdict.faults)


def test_the_stored_case_of_a_large_bias_fails_wherever_the_bias_is_dropped(rewired):
    stored, _ = files.read_all([SERVER.cases.shipped / "server-bias-of-100.json"])
    (case,) = (one.case for one in stored.values())
    with rewired(FAULTS["logit-bias-ignored"].in_front_of(Reference())) as examiner:
        verdicts = [examiner.examine(case) for _ in range(5)]
    assert all(any(one.property == "logit-bias" for one in each.faults) for each in verdicts)


def test_a_correct_server_passes_every_property_and_the_power_is_stated():
    result = run_check("server", planted.plain, Options())
    assert [finding.sentence for finding in result.findings] == []
    not_passed = {claim.id for claim in result.properties if claim.status != "pass"}
    assert not_passed == {"server/sound", "server/complete"}  # They need the user's constraint.
    assert "off by 0.078 in total variation" in result.notes[0]


def test_a_distortion_of_the_stated_size_is_caught(rewired):
    def shifted(call):
        # "b" goes from 0.415 to 0.493.
        return Reference()(call.replace(logit_bias={str(ord("b")): 0.315}))

    with rewired(shifted) as examiner:
        verdicts = [examiner.examine(ServerCase((Request("A", 256),), 32)) for _ in range(2)]
    assert any(verdict.faults for verdict in verdicts)


@pytest.mark.parametrize(
    ("target", "said"),
    [
        (planted.with_defaults_of_its_own, ["top_k 40, min_p about 0.05", "last 64 tokens"]),
        (
            planted.with_defaults_that_stay_on,
            ["top_k 5, repetition_penalty 1.1", "seed fixed", "last 20 tokens", "top_k ignored"],
        ),
        (planted.refusing_much, ["min_p, tools, top_k refused", "nobody asked for: none"]),
    ],
)
def test_what_a_server_does_unasked_is_measured(target, said):
    with open_examiner(SERVER, targets.resolve("server", target), Options(), infer=False) as one:
        lines = "\n".join(one.host.loaded.lines)
    assert [words for words in said if words not in lines] == []


def test_a_min_p_that_a_fixed_top_k_hides_is_no_finding():
    target = targets.resolve("server", planted.with_defaults_that_stay_on)
    with open_examiner(SERVER, target, Options()) as examiner:
        verdict = examiner.examine(ServerCase((Request("A", 256, temperature=0.5),), 32))
    assert verdict.faults == {}


def test_wrong_draws_that_repeat_are_not_taken_for_copies():
    conventions = {key: option.values[0] for key, option in SERVER.conventions.options.items()}
    setting = Setting(Habits(), conventions, PRECISIONS["float32"])
    request = Request("A", 24, temperature=0.1, frequency_penalty=2)
    assert not is_unlikely(request, "bd" + "b" * 22, setting)
    assert is_unlikely(Request("A", 64), "bd" * 32, setting)


def test_an_end_token_at_the_limit_may_be_given_either_reason():
    for reason in ("stop", "length"):
        said = list(judge_row(Request("E", 2), Choice("q", reason)))
        assert not any(isinstance(one, Fault) for one in said)


def test_an_extension_that_works_the_wrong_way_is_not_taken_for_ignored():
    target = targets.resolve("server", planted.repetition_penalty_inverted)
    with open_examiner(SERVER, target, Options(), infer=False) as examiner:
        assert "repetition_penalty" in examiner.scope.keywords


def test_a_refusal_is_no_finding_and_tests_nothing(rewired):
    with rewired(Reference(refuses=("logit_bias",))) as examiner:
        verdict = examiner.examine(ServerCase((Request("A", logit_bias=(("a", 5),)),)))
    assert (verdict.faults, verdict.tested) == ({}, {"runs"})
    assert "refused:logit_bias" in verdict.tags


def test_an_error_in_a_stream_is_a_refusal_only_if_the_plain_request_is_refused(rewired):
    case = ServerCase((Request("A", stream=True, logit_bias=(("a", 5),)),))
    error = Response([{"error": "no"}], streamed=True)
    for plain, is_a_finding in ((Reference(refuses=("logit_bias",)), False), (Reference(), True)):
        with rewired(
            lambda call, p=plain: error if call.body.get("stream") else p(call)
        ) as examiner:
            assert bool(examiner.examine(case).faults) == is_a_finding


def test_a_fault_that_shows_alone_is_not_laid_on_the_company(rewired):
    case = ServerCase((Request("A", 24, temperature=0), Request("X")), at_once=True)
    with rewired(FAULTS["temperature-0-taken-for-none"].in_front_of(Reference())) as examiner:
        (fault,) = examiner.examine(case).faults.values()
    assert isinstance(fault, Fault)
    assert (fault.property, fault.row) == ("greedy", 0)


def test_the_bound_on_false_alarms_covers_every_number_of_draws():
    sizes = {counts._usable(draws) for draws in range(counts._FEWEST_DRAWS, 2**16 + 1)}
    per_event = 2 * (len(sizes) * frequencies.LEVEL) ** 2
    assert per_event * 10**7 < 1e-9


_draw = functools.partial(next_token.Draw, precision=PRECISIONS["float32"])


@pytest.mark.parametrize(("place", "kept"), [("first", {0, 1}), ("last", {0})])
def test_the_oracle_filters_before_or_after_the_temperature(place, kept):
    # The best token has 0.88 at temperature 1, and 0.73 at temperature 2.
    filters = next_token.Filters(
        temperature=2, top_p=0.8, conventions=Conventions(temperature=place)
    )
    assert _draw((0, -2), filters).possible == kept


def test_the_oracle_allows_a_tie_at_the_cut_to_be_kept_whole_or_split():
    draw = _draw((0, 0, 0), next_token.Filters(top_k=2))
    assert draw.chance([0]) == pytest.approx((0, 0.5), abs=1e-4)


@pytest.mark.parametrize(
    ("stops", "max_tokens", "texts", "reasons"),
    [
        ((), 9, {"ab\u00e9cd"}, {"stop"}),
        ((), 2, {"ab"}, {"length"}),
        (("b\u00e9",), 9, {"a"}, {"stop"}),
        (("d", "c"), 9, {"ab\u00e9"}, {"stop"}),
        (("\u00e9cd", "c"), 9, {"ab", "ab\u00e9"}, {"stop"}),
        (("b",), 1, {"a"}, {"stop", "length"}),
    ],
)
def test_the_oracle_ends_a_text(stops, max_tokens, texts, reasons):
    ending = ending_of([b"ab", b"\xc3", b"\xa9cd"], stops, max_tokens)
    assert (ending.texts, ending.reasons) == (texts, reasons)
