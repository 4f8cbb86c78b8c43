"""maskcheck.fast.GuidedDecoder on real matchers, and the documented examples."""

import functools
import json
import re
from pathlib import Path

import pytest
import torch

import maskcheck
from maskcheck.fast import GuidedDecoder, matchers
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.grammar_matcher.planted import Stacks
from suites.guided_decoder import planted

TOKENS, (A, AB, C, STOP) = [b"a", b"ab", b"c", b"</s>"], range(4)
UNGUIDED = [A, AB, C, STOP]
# No token spells "b" alone, so the token A is valid, and leads to a dead end.
TRAP = 'root ::= "c"? "ab"'
HEALTHY = 'root ::= "c"+'
DEAD_ENDS = ["regular", "drafting", "later-position", "verified", "by-ban", "beside-healthy"]


class Watched:
    """A real matcher whose rollbacks are recorded."""

    def __init__(self, matcher):
        self.matcher, self.rollbacks = matcher, []
        self.accept, self.fill = matcher.accept, matcher.fill

    def rollback(self, count):
        self.rollbacks.append(count)
        self.matcher.rollback(count)


@pytest.fixture(params=["xgrammar", "llguidance"])
def backend(request):
    pytest.importorskip(request.param)
    return request.param


@pytest.fixture
def decoder(backend):
    return GuidedDecoder(TOKENS, [STOP], slots=3, max_draft=3, backend=backend)


@pytest.fixture
def trapped(decoder, backend):
    """The matcher of a request in slot 0."""
    matcher = Watched(getattr(matchers, f"{backend}_compiler")(TOKENS, [STOP], 4)(TRAP, "ebnf"))
    decoder.admit(0, matcher)
    return matcher


def masked(method, batch, device="cpu", **keywords):
    """The tokens kept in each row, and what the method returned."""
    rows = len(batch) + sum(map(len, batch.values())) * (method.__name__ == "mask")
    logits = torch.zeros(rows, len(TOKENS), device=device)
    returned = method(logits, batch, **keywords)
    assert not logits.softmax(-1).isnan().any()
    return [row.isfinite().nonzero().flatten().tolist() for row in logits], returned


def test_a_regular_request_fails_at_a_dead_end_and_is_not_rolled_back(decoder, trapped):
    assert decoder.commit({0: [A]}) == {}
    rows, failed = masked(decoder.mask, {0: [C]})
    assert rows == [UNGUIDED, UNGUIDED]
    assert failed == {0: "dead end: no valid token at output position 1"}
    assert decoder.commit({0: [AB]}) == failed
    decoder.rollback_drafts()
    assert trapped.rollbacks == []


def test_a_drafts_dead_end_ends_drafting_and_rolls_back_exactly_one_token(decoder, trapped):
    assert masked(decoder.mask_draft, {0: []}) == ([[A, AB, C]], set())
    assert masked(decoder.mask_draft, {0: [A]}) == ([UNGUIDED], {0})
    assert masked(decoder.mask_draft, {0: [A, C]}) == ([UNGUIDED], {0})
    decoder.rollback_drafts()
    assert trapped.rollbacks == [1]
    assert masked(decoder.mask, {0: []}) == ([[A, AB, C]], {})


def test_a_dead_end_at_a_later_draft_position_unguides_the_rest_without_failing(decoder, trapped):
    assert masked(decoder.mask, {0: [C, A, C]}) == ([[A, AB, C], [A, AB], UNGUIDED, UNGUIDED], {})
    assert decoder.commit({0: [C, AB]}) == {}
    assert trapped.rollbacks == [1]
    assert masked(decoder.mask, {0: []}) == ([[STOP]], {})


def test_a_healthy_request_beside_a_dead_one_keeps_its_row(decoder, trapped):
    decoder.admit(1, HEALTHY)
    decoder.admit(2, None)
    decoder.commit({0: [A], 1: [C]})
    rows, failed = masked(decoder.mask, {2: [], 0: [], 1: []})
    assert rows == [UNGUIDED, UNGUIDED, [C, STOP]]
    assert list(failed) == [0]


@pytest.mark.parametrize("sampled", UNGUIDED)
def test_nothing_invalid_is_committed_when_verification_reaches_the_dead_position(
    decoder, trapped, sampled
):
    assert masked(decoder.mask, {0: [C, A]})[1] == {}
    assert decoder.commit({0: [C, A, sampled]}) == {
        0: "dead end: no valid token at output position 2"
    }


def test_a_rejected_draft_ends_drafting_and_is_not_rolled_back(decoder, trapped):
    assert masked(decoder.mask_draft, {0: [STOP]}) == ([UNGUIDED], {0})
    decoder.rollback_drafts()
    assert trapped.rollbacks == []


def test_the_row_after_a_wrong_draft_is_not_the_drafts(backend):
    decoder = GuidedDecoder([b"a", b"b", b"cb", b"</s>"], [STOP], max_draft=1, backend=backend)
    decoder.admit(0, 'root ::= "a" "c" [ab] | "b" "c" "a"')
    masked(decoder.mask, {0: [0]})
    decoder.commit({0: [1]})
    assert list(masked(decoder.mask, {0: []})[1]) == [0]  # Only after a is cb valid.


def test_a_ban_that_empties_the_row_is_a_dead_end(decoder, trapped):
    decoder.commit({0: [AB]})
    assert list(masked(decoder.mask, {0: []}, banned={0: [STOP]})[1]) == [0]


def test_a_stop_tokens_spelling_is_not_text(decoder):
    decoder.admit(0, 'root ::= "</s>" | "c"')
    assert masked(decoder.mask, {0: []}) == ([[C]], {})


def test_a_regex_may_hold_a_slash(decoder):
    decoder.admit(0, r"/|\/|c", "regex")
    assert masked(decoder.mask, {0: []}) == ([[C]], {})


@pytest.mark.parametrize(
    ("grammar", "kind", "drafts", "tokens", "cause"),
    [
        ('root ::= ("a"', "ebnf", [], [A], "does not compile"),
        ("(", "regex", [], [A], "does not compile"),
        ("{", "json-schema", [], [A], "does not compile"),
        (TRAP, "ebnf", [], [4], "token id 4 is outside"),
        (TRAP, "ebnf", [], [-1], "token id -1 is outside"),
        (TRAP, "ebnf", [2**40], [C], "is outside"),
        (TRAP, "ebnf", [C], [C, C], "does not allow token 2 at output position 1"),
        (TRAP, "ebnf", [], [STOP], "does not allow token 3 at output position 0"),
    ],
)
def test_bad_input_fails_that_request_alone(decoder, grammar, kind, drafts, tokens, cause):
    decoder.admit(0, grammar, kind)
    decoder.admit(1, HEALTHY)
    assert masked(decoder.mask, {0: drafts, 1: []})[0][-1] == [C]
    failed = decoder.commit({0: tokens, 1: [C]})
    assert list(failed) == [0]
    assert cause in failed[0]


@pytest.mark.parametrize("method", ["fill", "accept", "rollback"])
def test_a_matcher_that_raises_fails_that_request_alone(decoder, trapped, method):
    def broken(*arguments):
        raise RuntimeError("out of fuel")

    setattr(trapped, method, broken)
    decoder.admit(1, HEALTHY)
    assert masked(decoder.mask, {0: [C], 1: []})[0][-1] == [C]
    assert decoder.commit({0: [AB], 1: [C]}) == {0: "the matcher raised RuntimeError: out of fuel"}


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda d: d.admit(2, None), "slot must be below 2"),
        (lambda d: d.admit(0, 5), "must be text"),
        (lambda d: d.admit(0, TRAP), "backend=None"),
        (lambda d: d.admit(0, None, "lark"), "kind must be"),
        (lambda d: d.mask(torch.zeros(1, 4), {1: []}), "holds no request"),
        (lambda d: d.mask(torch.zeros(1, 4), [0]), "must map slots"),
        (lambda d: d.mask(torch.zeros(1, 5), {0: []}), r"must be \[1, 4\] on cpu"),
        (lambda d: d.mask(torch.zeros(2, 4), {0: [A]}), "max_draft is 0"),
        (lambda d: d.mask(torch.zeros(1, 4), {0: []}, banned={0: [4]}), "banned tokens"),
        (lambda d: d.commit({0: 1}), "list of token ids"),
        (lambda d: GuidedDecoder(["a"], [0]), "bytes"),
        (lambda d: GuidedDecoder(TOKENS, [4]), "stop_tokens"),
        (lambda d: GuidedDecoder(TOKENS, [STOP], 3), "vocab_size"),
        (lambda d: GuidedDecoder(TOKENS, [STOP], backend="outlines"), "backend"),
    ],
)
def test_misuse_raises_with_its_cause(misuse, cause):
    decoder = GuidedDecoder(TOKENS, [STOP], slots=2, backend=None)
    decoder.admit(0, None)
    with pytest.raises(ValueError, match=cause):
        misuse(decoder)


def test_a_dead_end_is_found_without_reading_the_device():
    # A meta tensor has no values, so any read of one raises.
    decoder = GuidedDecoder(TOKENS, [STOP], slots=2, backend=None, device="meta")
    decoder.admit(0, Stacks('root ::= "b"', TOKENS, [STOP], 4))
    decoder.admit(1, Stacks(HEALTHY, TOKENS, [STOP], 4))
    assert list(decoder.mask(torch.zeros(2, 4, device="meta"), {0: [], 1: []})) == [0]


@pytest.mark.gpu
def test_schedules_pass_on_a_gpu():
    assert not run_check("guided-decoder", planted.OursOverStacks, Options(device="cuda")).findings


@pytest.mark.parametrize(
    "examples",
    [
        pytest.param(150, marks=[pytest.mark.slow, pytest.mark.ci]),
        pytest.param(5000, marks=pytest.mark.slow),
    ],
)
def test_schedules_pass_and_reach_each_kind_of_dead_end(backend, examples):
    def build(tokens, stop_tokens, vocab_size, slots, max_draft):
        return GuidedDecoder(tokens, stop_tokens, vocab_size, slots, max_draft, backend=backend)

    result = run_check("guided-decoder", build, Options(examples=examples, device="cpu"))
    assert not result.findings
    for kind in DEAD_ENDS:
        assert result.reached[f"dead-end-{kind}"] >= 0.05 * examples


def test_the_later_position_hole_fails_commits_and_nothing_else():
    result = run_check("guided-decoder", planted.LaterPositionHole, Options(examples=60))
    assert [finding.property for finding in result.findings] == ["guided-decoder/commits"]


@pytest.fixture(scope="module")
def tokenizer():
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("xgrammar")
    try:
        return transformers.AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    except OSError as error:
        pytest.skip(f"the tokenizer could not be loaded from the hub: {error}")


def closed(**properties):
    required = list(properties)
    return {
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


@pytest.mark.slow
@pytest.mark.ci
def test_a_real_tokenizer_with_json_schemas_and_one_dead_end(tokenizer, backend):
    jsonschema = pytest.importorskip("jsonschema")
    schemas = [
        closed(name={"type": "string", "maxLength": 12}, admin={"type": "boolean"}),
        closed(age={"type": "integer", "minimum": 0, "maximum": 120}),
        {"type": "array", "items": {"enum": ["thé", "café"]}, "minItems": 1, "maxItems": 3},
    ]
    size = len(tokenizer) + 40
    decoder = GuidedDecoder.from_tokenizer(tokenizer, vocab_size=size, slots=4, backend=backend)
    for slot, schema in enumerate(schemas):
        decoder.admit(slot, json.dumps(schema), "json-schema")
    decoder.admit(3, r"a\x04", "regex")  # This vocabulary has no token for the byte 04.

    # The logits are noise, with a push away from the white space that JSON allows without end.
    texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    push = torch.tensor([-10.0 * text.isspace() for text in texts] + [0.0] * 40)
    noise = torch.Generator().manual_seed(0)
    outputs, live, failures = {slot: [] for slot in range(4)}, [3, 0, 1, 2], {}
    while live and max(map(len, outputs.values())) < 200:
        logits = torch.randn(len(live), size, generator=noise) + push
        decoder.mask(logits, {slot: [] for slot in live})
        sampled = torch.multinomial(logits.softmax(-1), 1, generator=noise).tolist()
        batch = dict(zip(live, sampled, strict=True))
        failures |= decoder.commit(batch)
        live = [s for s in live if s not in failures and batch[s] != [tokenizer.eos_token_id]]
        for slot in live:
            outputs[slot] += batch[slot]

    assert not live
    assert failures == {3: "dead end: no valid token at output position 1"}
    for slot, schema in enumerate(schemas):
        jsonschema.validate(json.loads(tokenizer.decode(outputs[slot])), schema)


def example(page):
    pytest.importorskip("xgrammar")
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    [source] = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    return source


def test_the_decoder_example_runs():
    names = {}
    exec(example("reference/fast-guided-decoder.md"), names)
    assert list(names["failed"]) == [0]


def test_the_adapter_example_passes_and_fails_without_its_dead_end_test(monkeypatch):
    monkeypatch.setattr(maskcheck, "check", functools.partial(maskcheck.check, examples=50))
    names = {"__name__": "example"}
    exec(example("reference/contracts/guided-decoder.md"), names)
    names["test_guide"]()
    names["row_has_valid_token"] = lambda row, size: True
    with pytest.raises(maskcheck.Violation, match="guided-decoder/support"):
        names["test_guide"]()
