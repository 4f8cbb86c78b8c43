"""The Triton draws, penalties and Sampler on a GPU. test_one_card.py runs them on the stand-in."""

import contextlib
import math
import random
from pathlib import Path

import pytest
import torch

from maskcheck.fast import Sampler, apply_penalties_inplace, sample_tokens, verify_drafts
from suites.fast import triton_draws, triton_steps
from suites.fast.inputs import noise

pytestmark = pytest.mark.gpu

ROWS, VOCAB = 6, 700


@contextlib.contextmanager
def no_waiting():
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def captured(call):
    call()  # Compiles.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        return graph, call()


def test_every_result_equals_that_of_the_cpu():
    triton_draws.awkward_draws(60, 0, "cuda")
    triton_draws.wide_draws("cuda")
    triton_draws.the_first_and_last_coin("cuda")
    triton_draws.awkward_chains(25, 0, "cuda")  # Most of these compile kernels of their own.
    triton_draws.wide_and_long_chains("cuda")
    triton_draws.awkward_penalties(100, 0, "cuda")
    triton_steps.awkward_schedules(6, 0, "cuda", steps=12)
    triton_steps.long_lists("cuda")


def decoding_inputs(seed):
    ids = torch.randint(VOCAB, (ROWS, 9), generator=torch.Generator().manual_seed(seed))
    logits = noise(ROWS, VOCAB, seed)
    return {
        "logits": logits.scatter(1, ids, 9),
        "history": ids,
        "penalty": noise(ROWS, 1, seed).sigmoid(),
        "positions": torch.arange(ROWS) + seed,
        "target": noise(ROWS * 2, VOCAB, seed).softmax(1).view(ROWS, 2, VOCAB),
        "greedy": torch.arange(ROWS) % 2 == seed,
    }


def decode(backend, logits, history, penalty, positions, target, greedy, **from_the_host):
    """Penalises, draws a draft, and verifies it."""
    logits = logits.clone()
    penalties = {"output_tokens": history, "presence_penalty": penalty, "repetition_penalty": 1.2}
    apply_penalties_inplace(logits, **penalties, **from_the_host, backend=backend)
    seeded = {"seeds": 7, "positions": positions, "backend": backend}
    drafts = sample_tokens(logits, top_k=50, top_p=penalty, **seeded)[:, None]
    return logits, drafts, verify_drafts(target, None, drafts, greedy=greedy, **seeded)


def assert_all_equal(seen, expected):
    assert [each.tolist() for each in seen] == [each.tolist() for each in expected]


def test_a_graph_captures_the_three_functions():
    inputs = triton_draws.moved(decoding_inputs(0), "cuda")
    graph, results = captured(lambda: decode("triton", **inputs))
    for name, value in decoding_inputs(1).items():
        inputs[name].copy_(value)
    graph.replay()
    assert_all_equal(results, decode("torch", **decoding_inputs(1)))


def test_a_graph_draws_new_coins_in_each_replay():
    x = torch.zeros(ROWS, VOCAB, device="cuda")
    graph, tokens = captured(lambda: sample_tokens(x, backend="triton"))
    graph.replay()
    first = tokens.tolist()
    graph.replay()
    assert tokens.tolist() != first


def test_a_graph_of_the_step_serves_requests_that_come_later():
    """It is captured with no request at all, so nothing about one can be fixed in it."""
    rng, pair = random.Random(0), triton_steps.Pair(VOCAB, ROWS, "cuda")
    slots, logits = torch.full((ROWS,), -1, device="cuda"), torch.zeros(ROWS, VOCAB, device="cuda")
    graph, tokens = captured(lambda: pair.ours.step_slots(slots, logits))
    for step in range(10):
        for request in range(ROWS) if step == 0 else [rng.randrange(ROWS)]:
            pair.admit(request, **triton_steps.awkward_request(rng, VOCAB))
        requests = rng.sample(range(ROWS), rng.randint(ROWS - 2, ROWS))
        padding, x = [-1] * (ROWS - len(requests)), triton_steps.awkward_rows(rng, ROWS, VOCAB)
        slots.copy_(torch.tensor(padding + [pair.slot_of[request] for request in requests]))
        logits.copy_(x)
        graph.replay()
        expected = pair.reference.step(requests, x[len(padding) :]).tokens
        assert tokens.tolist() == padding + expected.tolist()


def test_the_manuals_graph_of_the_step():
    page = Path(__file__).parents[2] / "docs/reference/fast-triton.md"
    exec(page.read_text().split("```python")[1].split("```")[0], {})  # It has asserts.


def test_nothing_waits_though_arguments_come_from_the_host():
    on_host = {"prompt_tokens": [[1, 2]] * ROWS, "logit_bias": [{3: 1.5}] * ROWS}
    inputs = triton_draws.moved(decoding_inputs(0), "cuda") | {"positions": list(range(ROWS))}
    inputs["history"] = list(inputs["history"])
    rng, pair = random.Random(0), triton_steps.Pair(VOCAB, ROWS, "cuda")

    def work():
        for request in range(ROWS):
            pair.admit(request, **triton_steps.awkward_request(rng, VOCAB))
        tokens = pair.ours.step(range(ROWS), inputs["logits"]).tokens
        return tokens, *decode("triton", **inputs, **on_host)

    work()  # Compiles.
    with no_waiting():
        results = work()
    tokens = pair.reference.step(range(ROWS), inputs["logits"].cpu()).tokens
    assert_all_equal(results, (tokens, *decode("torch", **decoding_inputs(0), **on_host)))


@pytest.mark.parametrize(
    "wait",
    [
        lambda x: int(x[0]),
        lambda x: x.tolist(),
        lambda x: x.cpu(),
        lambda x: x[x > 0],
        lambda x: x.nonzero(),
        lambda x: x.copy_(torch.ones(2)),
        lambda x: torch.tensor([1, 2], device="cuda"),
    ],
)
def test_each_way_to_wait_is_caught(wait):
    """So the test above can fail."""
    x = torch.zeros(2, device="cuda")
    with pytest.raises(RuntimeError, match=r"synchroniz|waits"), no_waiting():
        wait(x)


def test_values_on_the_device_that_were_not_checked_do_no_harm():
    def on_device(values):
        return torch.tensor(values, device="cuda")

    buffer = torch.ones(4, 3, device="cuda")
    apply_penalties_inplace(
        buffer[1:3],
        output_tokens=on_device([[-1, 3, 0], [-100, 5, 2]]),
        repetition_penalty=on_device([0, math.nan]),
        frequency_penalty=on_device([7, math.nan]),
        presence_penalty=0.5,
        backend="triton",
    )
    assert buffer.tolist() == [[1, 1, 1], [-1.5, 1, 1], [1, 1, 0.5], [1, 1, 1]]
    target = on_device([[[0.0, 1.0]] * 2] * 2)
    emitted = verify_drafts(target, None, on_device([[3], [2**40]]), backend="triton")
    assert emitted.tolist() == [[1, -1], [1, -1]]
    sampler = Sampler(3, 1, 2, device="cuda", backend="triton")
    slot = sampler.admit(0, [0], temperature=0)
    assert sampler.step_slots(on_device([1, slot, 2**40, -9]), buffer).tolist() == [-1, 1, -1, -1]
