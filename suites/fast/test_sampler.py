"""fast.Sampler, beyond what its contract asks: wide and awkward rows, and bad arguments."""

import copy
import math
import random
from multiprocessing.reduction import ForkingPickler

import pytest
import torch

from maskcheck.fast import Sampler, _cpu, apply_penalties_inplace, sample_tokens
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options
from suites.fast.inputs import DTYPES, awkward_logits, noise

needs_numba = pytest.mark.skipif(not _cpu.available(), reason="not run: needs Numba")
BACKENDS = ["torch", pytest.param("numba", marks=needs_numba)]
FILTERS = ("temperature", "top_k", "top_p", "min_p")
PENALTIES = ("repetition_penalty", "frequency_penalty", "presence_penalty")


@pytest.mark.slow
@pytest.mark.ci
def test_it_passes_its_contract():
    pytest.importorskip("xgrammar")
    result = run_check("batch-sampler", "fast", Options(examples=20, isolate=False, device="cpu"))
    assert [finding.sentence for finding in result.findings] == []
    assert {claim.status for claim in result.properties} == {"pass"}


def awkward_request(rng, row):
    """Its ids are mostly those of the highest logits, where a ban or a penalty shows."""
    likely = row.float().nan_to_num(-math.inf, -math.inf).topk(min(6, len(row))).indices.tolist()

    def ids(*counts):
        return [rng.choice([*likely, rng.randrange(len(row))]) for _ in range(rng.choice(counts))]

    return {
        "prompt_tokens": ids(1, 3),
        "output_tokens": ids(0, 2, 40),
        "temperature": rng.choice([0, 0, 1, 0.7, 2e-5, 50]),
        "top_k": rng.choice([0, 0, 2, 20, 600]),
        "top_p": rng.choice([1, 1, 0.9137, 0.5311]),
        "min_p": rng.choice([0, 0, 0.1]),
        "seed": rng.choice([0, -5, rng.getrandbits(63)]),
        "repetition_penalty": rng.choice([1, 1, 1.3, 0.5, 1e30]),
        "frequency_penalty": rng.choice([0, 0, 1.7, -0.3]),
        "presence_penalty": rng.choice([0, 0, 0.9]),
        "logit_bias": {token: rng.choice([-math.inf, -1.5, 4]) for token in ids(0, 0, 3)},
        "allowed_token_ids": ids(0, 0, 0, 5, 300) or None,
        "bad_words": [ids(1, 2, 2, 3) for _ in range(rng.choice([0, 1, 12]))],
        "min_tokens": rng.choice([0, 4]),
    }


def token_by_parts(row, request, stop_tokens):
    """What the package's separate functions give, from the request's whole history."""
    logits, output = row[None].float().clone(), request["output_tokens"]
    apply_penalties_inplace(
        logits,
        prompt_tokens=[request["prompt_tokens"]],
        output_tokens=[output],
        logit_bias=[request["logit_bias"]],
        **{name: request[name] for name in PENALTIES},
    )
    banned = [last for *start, last in request["bad_words"] if output[-len(start) :] == start]
    banned += [word[0] for word in request["bad_words"] if len(word) == 1]
    banned += stop_tokens * (len(output) < request["min_tokens"])
    if request["allowed_token_ids"]:
        banned += set(range(len(row))).difference(request["allowed_token_ids"])
    logits[0, banned] = -math.inf
    filters = {name: request[name] for name in FILTERS}
    coin = {"seeds": request["seed"], "positions": len(output)}
    return int(sample_tokens(logits, **filters, **coin, backend="torch"))


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("batches", [16, pytest.param(600, marks=pytest.mark.slow)])
def test_a_step_is_its_parts_in_order_and_leaves_the_logits_alone(backend, batches):
    rng = random.Random(batches)
    for _ in range(batches):
        logits = awkward_logits(rng, widths=(1, 5, 129, 700, 4500, 9000))
        (rows, vocab), before = logits.shape, logits.clone()
        stop_tokens = [int(logits[0].argmax()), vocab - 1]
        sampler = Sampler(vocab, rows + 1, stop_tokens, backend=backend)
        requests = [awkward_request(rng, row) for row in logits]
        for row in rng.sample(range(rows), rows):
            sampler.admit(row, **requests[row])
        for _ in range(5):
            tokens = sampler.step(list(range(rows)), logits).tokens.tolist()
            for row, request, token in zip(logits, requests, tokens, strict=True):
                assert token == token_by_parts(row, request, stop_tokens), request
                request["output_tokens"] += [token] * (token >= 0)
        torch.testing.assert_close(logits, before, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_request_can_give_every_token_of_the_vocabulary(backend):
    sampler = Sampler(5, 2, 0, backend=backend)
    for request in "ab":
        sampler.admit(request, [], temperature=0, frequency_penalty=2)
    logits = torch.arange(5.0).expand(2, -1) / 10
    steps = [sampler.step(["a", "b"], logits).tokens.tolist() for _ in range(10)]
    assert steps == [[token, token] for token in [4, 3, 2, 1, 0] * 2]


@pytest.mark.parametrize("backend", BACKENDS)
def test_padding_gets_no_token_and_changes_no_request(backend):
    sampler, logits = Sampler(300, 2, 0, backend=backend), noise(3, 300) / 9
    slot = sampler.admit("a", [1], seed=3)
    for position in range(3):
        tokens = sampler.step_slots(torch.tensor([-1, slot, 2]), logits).tolist()
        assert tokens == [-1, int(sample_tokens(logits[1:2], seeds=3, positions=position)), -1]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_copy_of_a_sampler_has_a_state_of_its_own(backend):
    sampler, logits = Sampler(300, 1, 0, backend=backend), torch.zeros(1, 300)
    sampler.admit("a", [1])
    one, other = (
        [int(each.step(["a"], logits).tokens) for _ in range(4)]
        for each in (copy.deepcopy(sampler), sampler)
    )
    assert one == other


def test_sending_a_sampler_to_a_process_leaves_its_state_where_the_kernel_reads_it():
    sampler = Sampler(300, 1, 0)
    address = sampler._state.numbers.data_ptr()
    sent = ForkingPickler.loads(ForkingPickler.dumps(sampler))
    assert sampler._state.numbers.data_ptr() == address
    for each, token in ((sampler, 7), (sent, 8)):
        each.admit("a", [1], logit_bias={token: 100})
    assert [int(one.step(["a"], torch.zeros(1, 300)).tokens) for one in (sampler, sent)] == [7, 8]


def test_a_bias_past_the_largest_float_is_a_bad_argument():
    with pytest.raises(ValueError, match="logit_bias"):
        Sampler(300, 1, 0).admit("a", [1], logit_bias={1: 10**400})


@pytest.mark.parametrize("dtype", DTYPES)
def test_log_probs_are_those_of_the_models_own_logits(dtype):
    logits = noise(2, 151_936).to(dtype).requires_grad_()
    sampler = Sampler(151_936, 2, 0)
    sampler.admit("a", [1], temperature=0.5, logit_bias={7: 100}, logprobs=3, logprob_token_ids=[9])
    sampler.admit("b", [1])
    tokens, (asked, not_asked) = sampler.step(["a", "b"], logits)
    right = logits[0].detach().double().log_softmax(0)
    assert (tokens[0], not_asked, list(asked)[::4]) == (7, None, [7, 9])
    assert list(asked.values())[1:4] == pytest.approx(right.topk(3).values.tolist(), abs=2e-6)
    assert list(asked.values()) == pytest.approx(right[list(asked)].tolist(), abs=2e-6)


def test_a_grammar_meets_the_allowed_ids_and_may_be_stepped_past_its_end():
    pytest.importorskip("xgrammar")
    sampler = Sampler(40, 2, 3, tokens=[b"a", b"b", b"c", b""])
    grammar = 'root ::= [ab] "c"'
    sampler.admit("ends", [0], grammar=grammar, allowed_token_ids=[1, 2, 3])
    sampler.admit("stuck", [0], [0], grammar=grammar, allowed_token_ids=[0, 1])
    steps = [sampler.step(["ends", "stuck"], noise(2, 40)).tokens.tolist() for _ in range(4)]
    assert steps == [[1, -1], [2, -1], [3, -1], [3, -1]]
    with pytest.raises(ValueError, match="only step can follow"):
        sampler.step_slots(torch.tensor([0]), noise(1, 40))
    sampler.release("stuck")
    with pytest.raises(ValueError, match="does not allow token 2 at output position 0"):
        sampler.admit("bad", [0], [2], grammar=grammar)
    with pytest.raises(ValueError, match="does not compile"):
        sampler.admit("bad", [0], grammar="root ::= (")


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_top_p_that_rounds_to_zero_keeps_the_top_token(backend):
    sampler = Sampler(4, 1, 0, backend=backend)
    sampler.admit("a", [1], top_p=1e-50)
    assert sampler.step(["a"], torch.arange(4.0)[None] / 100).tokens.tolist() == [3]


class AllowsAll:
    def __init__(self):
        self.accepted = []

    def accept(self, token):
        self.accepted.append(token)
        return True

    def fill(self, bitmask, row):
        bitmask[row] = -1


def raises(*arguments):
    raise KeyError("a slip")


@pytest.mark.parametrize(
    ("method", "broken", "first"),
    [("accept", raises, 0), ("accept", lambda token: False, 0), ("fill", raises, -1)],
)
def test_a_matcher_that_fails_ends_only_its_own_request(method, broken, first, caplog):
    sampler, matcher = Sampler(4, 2, 3), AllowsAll()
    setattr(matcher, method, broken)
    sampler.admit("bad", [1], temperature=0, grammar=matcher)
    sampler.admit("good", [1], temperature=0, presence_penalty=1)
    steps = [sampler.step(["bad", "good"], torch.zeros(2, 4)).tokens.tolist() for _ in range(3)]
    assert steps == [[first, 0], [-1, 1], [-1, 2]]
    assert [record.exc_info is not None for record in caplog.records] == [True]


@pytest.mark.parametrize("bad", [{"seed": 1.5}, {"min_tokens": -1}])
def test_a_bad_argument_leaves_the_matcher_where_it_was(bad):
    matcher = AllowsAll()
    with pytest.raises(ValueError, match=next(iter(bad))):
        Sampler(4, 1, 3).admit("a", [0], [1], grammar=matcher, **bad)
    assert matcher.accepted == []


@pytest.mark.slow
@pytest.mark.ci
def test_a_json_schema_is_followed_in_a_real_tokenizers_tokens():
    pytest.importorskip("xgrammar")
    tokenizers, transformers = map(pytest.importorskip, ("tokenizers", "transformers"))
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(['"thé" "café"'] * 2, special_tokens=["<end>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(trained.to_str()), eos_token="<end>"
    )
    width, output = len(tokenizer) + 7, []
    sampler = Sampler.from_tokenizer(tokenizer, width, 1)
    sampler.admit("a", [1], seed=1, grammar={"enum": ["thé", "café"]})
    while len(output) < 20 and tokenizer.eos_token_id not in output:
        output += sampler.step(["a"], torch.zeros(1, width)).tokens.tolist()
    assert tokenizer.decode(output) in ('"thé"<end>', '"café"<end>')


def test_ids_may_come_in_tensors():
    sampler = Sampler(4, 1, 0)
    sampler.admit(torch.tensor(5), [1], temperature=0)
    assert sampler.step(torch.tensor([5]), torch.arange(4.0)[None]).tokens.tolist() == [3]
    sampler.release(torch.tensor(5))
    assert sampler.admit(6, [1]) == 0


@pytest.mark.parametrize(("slots", "words"), [([0, 0], "each slot once"), ([0, 1], "slot 1 holds")])
def test_a_cpu_step_refuses_a_slot_that_is_repeated_or_free(slots, words):
    sampler = Sampler(4, 2, 0)
    sampler.admit("a", [1])
    with pytest.raises(ValueError, match=words):
        sampler.step_slots(torch.tensor(slots), torch.zeros(2, 4))


def test_it_is_made_and_used_in_and_out_of_inference_mode():
    with torch.inference_mode():
        sampler = Sampler(4, 1, 0, backend="torch")
    sampler.admit("a", [1], temperature=0)
    assert sampler.step(["a"], torch.arange(4.0)[None]).tokens.tolist() == [3]


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"request": "live"}, "already live"),
        ({"prompt_tokens": [8]}, "prompt_tokens must be token ids from 0 to 7"),
        ({"prompt_tokens": "text"}, "prompt_tokens must be a list of integer"),
        ({"output_tokens": [[1], [1, 2]]}, "output_tokens must be a list of integer"),
        ({"temperature": math.nan}, "temperature must be finite"),
        ({"top_p": 0}, r"top_p must be in \(0, 1\]"),
        ({"seed": 2**64}, "seed must be an integer of 64 bits"),
        ({"repetition_penalty": 0}, "repetition_penalty must be positive"),
        ({"presence_penalty": 3}, r"presence_penalty must be in \[-2, 2\]"),
        ({"logit_bias": {"1": 1}}, "the keys of logit_bias"),
        ({"logit_bias": {1: math.inf}}, "finite or -inf"),
        ({"allowed_token_ids": []}, "must name a token"),
        ({"bad_words": [1, 2]}, "a bad word must be a list"),
        ({"bad_words": [[]]}, "at least one token"),
        ({"bad_words": [[1] * 4097]}, "may have 4096 tokens in all"),
        ({"min_tokens": -1}, "min_tokens must be an integer"),
        ({"logprobs": True}, "logprobs must be an integer"),
        ({"grammar": 'root ::= "a"'}, "needs a Sampler that has tokens"),
        ({"grammar": object()}, "the methods fill and accept"),
    ],
)
def test_a_bad_request_is_named_and_takes_no_slot(keywords, words):
    sampler = Sampler(8, 2, 7, backend="torch")
    sampler.admit("live", [0])
    with pytest.raises(ValueError, match=words):
        sampler.admit(**{"request": "new", "prompt_tokens": [0], **keywords})
    assert sampler.admit("new", [0]) == 1
    with pytest.raises(ValueError, match="all 2 slots are taken"):
        sampler.admit("one more", [0])


@pytest.mark.parametrize(
    ("requests", "logits", "words"),
    [
        (["gone"], torch.zeros(1, 8), "'gone' is not live"),
        (["a", "a"], torch.zeros(2, 8), "each request once"),
        (["a"], torch.zeros(1, 7), r"logits must be \[1, 8\]"),
        (["a"], torch.zeros(2, 8), r"logits must be \[1, 8\]"),
        (["a"], torch.zeros(1, 8, device="meta"), "on cpu"),
        (["a"], torch.zeros(1, 8).double(), "float32, float16 or bfloat16"),
    ],
)
def test_a_bad_step_is_named(requests, logits, words):
    sampler = Sampler(8, 2, 7)
    sampler.admit("a", [0])
    with pytest.raises(ValueError, match=words):
        sampler.step(requests, logits)
