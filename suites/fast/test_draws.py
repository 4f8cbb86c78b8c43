"""sample_tokens and verify_drafts, beyond what their contracts ask."""

import math

import pytest
import torch

from maskcheck.fast import _draw, _mass, sample_tokens, verify_drafts
from maskcheck.runner.check import run_check
from maskcheck.runner.options import Options


@pytest.mark.parametrize(
    ("contract", "name"),
    [
        ("sample", "fast"),
        ("speculative", "fast"),
        pytest.param("sample", "fast-unseeded", marks=[pytest.mark.slow, pytest.mark.ci]),
        pytest.param("speculative", "fast-seeded", marks=[pytest.mark.slow, pytest.mark.ci]),
    ],
)
def test_it_passes_its_contract(contract, name):
    result = run_check(contract, name, Options(examples=60, isolate=False, device="cpu"))
    assert [finding.sentence for finding in result.findings] == []
    assert [claim.id for claim in result.properties if claim.status != "pass"] == (
        ["sample/seeded"] if name == "fast-unseeded" else []
    )


@pytest.mark.parametrize("vocab", [3, 49, 151_936])
def test_no_coin_reaches_a_weight_of_0(vocab):
    weights = torch.full((2, vocab), 2 ** _mass.weight_bits(vocab))
    weights[:, [0, -1]] = 0
    coins = torch.tensor([0, 2**_draw.COIN_BITS - 1])
    assert _draw.draw(weights, coins).tolist() == [1, vocab - 2]


@pytest.mark.parametrize("backend", [None, "torch"])
def test_seeded_tokens_are_those_of_the_first_release(backend):
    logits = torch.arange(6 * 3000.0).view(6, 3000) * 7919 % 1009 / 128
    seeded = {"seeds": range(6), "positions": 9, "backend": backend}
    for filters, tokens in [
        ({"temperature": 0.8}, [2586, 318, 1024, 1382, 2126, 189]),
        ({"top_k": 50, "top_p": 0.9}, [2572, 304, 1063, 1433, 2159, 201]),
        ({"top_p": 0.9}, [2586, 319, 1024, 1387, 2126, 195]),
    ]:
        assert sample_tokens(logits, **filters, **seeded).tolist() == tokens
    probs = (logits + 1) / (logits + 1).sum(1, keepdim=True)
    target, draft = probs.view(3, 2, -1), probs.flip(0)[::2, None]
    emitted = verify_drafts(target, draft, draft.argmax(2), **seeded | {"seeds": range(3)})
    assert emitted.tolist() == [[135, 2370], [1123, 741], [2199, -1]]


def test_a_seeded_draw_is_the_same_on_the_sparse_and_the_dense_path():
    logits, seeds = torch.randn(64, 3001) * 3, torch.arange(64)
    top_k = torch.full((64,), 20)
    seeded = {"seeds": seeds, "positions": 5, "backend": "torch"}
    sparse = sample_tokens(logits, top_k=top_k, **seeded)
    top_k[1::2] = 0
    assert torch.equal(sample_tokens(logits, top_k=top_k, **seeded)[::2], sparse[::2])


@pytest.mark.parametrize("vocab", range(1000, 1008))
def test_the_last_few_tokens_of_a_batch_can_be_drawn(vocab):
    last = torch.arange(vocab - 3, vocab)
    logits = torch.zeros(3, vocab).scatter(1, last[:, None], 1.0)
    assert torch.equal(sample_tokens(logits, top_k=1), last)


@pytest.mark.parametrize("vocab", [2, 200])
@pytest.mark.parametrize("temperature", [0.0, 1.0])
@pytest.mark.parametrize("backend", [None, "torch"])
def test_only_finite_logits_are_drawn_and_a_row_with_none_gives_minus_1(
    vocab, temperature, backend
):
    logits = torch.full((3, vocab), -math.inf)
    logits[1:, 0], logits[1:, 1] = torch.tensor([math.nan, math.inf]), 0
    before = logits.clone()
    assert sample_tokens(logits, temperature=temperature, backend=backend).tolist() == [-1, 1, 1]
    torch.testing.assert_close(logits, before, equal_nan=True)


def test_drafts_that_share_the_verifiers_seeds_stay_lossless():
    count, seeded = 40_000, {"seeds": torch.arange(40_000), "positions": 3}
    p, q = torch.tensor([0.2, 0.3, 0.5]), torch.tensor([0.6, 0.3, 0.1])
    drafts = sample_tokens(q.log().expand(count, 3), **seeded)[:, None]
    first = verify_drafts(p.expand(count, 2, 3), q.expand(count, 1, 3), drafts, **seeded)[:, 0]
    torch.testing.assert_close(first.bincount() / count, p, atol=0.01, rtol=0)


def test_verification_with_no_slots_no_requests_or_no_token():
    p, drafts = torch.tensor([[[0.0, 1.0]], [[0.0, 0.0]]]), torch.zeros(2, 0, dtype=torch.int64)
    assert verify_drafts(p, p[:, :0], drafts).tolist() == [[1], [-1]]
    assert verify_drafts(p[:0], None, drafts[:0]).shape == (0, 1)


@pytest.mark.parametrize(
    ("rows", "draft", "emitted"),
    [
        ([[math.nan, 0.9, 0.1], [1, 0, 0]], 2, [1, -1]),
        ([[math.nan, 0.9, 0.1], [1, 0, 0]], 0, [1, -1]),
        ([[math.nan, 0.9, 0.1], [0.2, math.nan, 0.8]], 1, [1, 2]),
        ([[0, 0, 0], [1, 0, 0]], 0, [-1, -1]),
        ([[math.nan, -1, 0], [1, 0, 0]], 0, [-1, -1]),
        # These two maxima are equal in float32.
        ([[0.5, 0.5 + 1e-12, 0], [1, 0, 0]], 0, [1, -1]),
    ],
)
def test_a_greedy_request_gets_the_first_maximum_that_is_possible(rows, draft, emitted):
    target = torch.tensor([rows], dtype=torch.float64)
    got = verify_drafts(target, None, torch.tensor([[draft]]), greedy=torch.tensor([True]))
    assert got.tolist() == [emitted]


@pytest.mark.parametrize("greedy", [False, True])
def test_a_negative_or_nan_probability_counts_as_0(greedy):
    values = torch.tensor([math.nan, -math.inf, -0.5, -0.0, 0.0, 0.5])
    # Every pair of rows over two tokens, with token 0 as the draft.
    every = torch.cartesian_prod(*[values] * 4)
    p, q = every[:, None, :2].expand(-1, 2, 2), every[:, None, 2:]
    drafts = torch.zeros(len(every), 1, dtype=torch.int64)
    given = {"seeds": 0, "positions": 0, "greedy": torch.full((len(every),), greedy)}
    emitted = verify_drafts(p, q, drafts, **given)
    assert (p[:, 0].gather(1, emitted.clamp(min=0))[emitted >= 0] > 0).all()
    zeroed = [probs.where(probs > 0, 0) for probs in (p, q)]
    assert torch.equal(emitted, verify_drafts(*zeroed, drafts, **given))


P, DRAFTS = torch.full((1, 2, 4), 0.25), torch.tensor([[1]])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: sample_tokens(P[0], seeds=1), "seeds need positions"),
        (lambda: sample_tokens(P[0], seeds=[1, 2, 3], positions=0), "each of the 2 rows"),
        (lambda: sample_tokens(P[0], seeds=0.5, positions=0), "seeds must hold integers"),
        (lambda: sample_tokens(P[0], seeds=2**70, positions=0), "fit int64"),
        (lambda: sample_tokens(P[0], generator=3), "generator must be a torch.Generator"),
        (lambda: verify_drafts(P, None, DRAFTS, generator=3), "generator must be"),
        (lambda: verify_drafts(P[0], None, DRAFTS), "target_probs must be"),
        (lambda: verify_drafts(P, P, DRAFTS), "draft_probs must be"),
        (lambda: verify_drafts(P, None, DRAFTS + 3), "below the vocabulary size"),
        (lambda: verify_drafts(P, None, DRAFTS, uniforms=torch.zeros(1, 1)), "uniforms must be"),
    ],
)
def test_a_bad_argument_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
