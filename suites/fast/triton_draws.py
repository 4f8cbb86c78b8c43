"""The Triton back end's draws and penalties beside the torch back end's, on any device.

test_triton.py runs these in the interpreter, and test_gpu_draws.py on a GPU.
"""

import math
import random

import torch

from maskcheck.fast import _draw, apply_penalties_inplace, sample_tokens, verify_drafts
from suites.fast.inputs import DTYPES, awkward_call, awkward_logits, noise


def moved(given, device):
    return {n: v.to(device) if isinstance(v, torch.Tensor) else v for n, v in given.items()}


def some_seeds(rng, rows):
    seeds = [rng.choice([0, -1, 2**63 - 1, rng.getrandbits(62)]) for _ in range(rows)]
    return {"seeds": torch.tensor(seeds), "positions": rng.choice([0, 7, torch.arange(rows)])}


def assert_same_tokens(x, device, **given):
    expected = sample_tokens(x, backend="torch", **given)
    tokens = sample_tokens(x.to(device), backend="triton", **moved(given, device))
    assert tokens.tolist() == expected.tolist(), (x, given)


def awkward_draws(count, seed, device="cpu"):
    rng = random.Random(seed)
    for _ in range(count):
        x, given = awkward_call(rng)
        assert_same_tokens(x, device, **given, **some_seeds(rng, len(x)))


def wide_draws(device="cpu"):
    """On a GPU's tiles: two rounds of a row's blocks, and a split tie that spans many blocks."""
    x = noise(4, 70_000)
    x[0, :66_000], x[1:] = -math.inf, (x[1:] / 9).round()
    filters = {"temperature": [1, 0, 1, 1], "top_p": [1, 1, 0.4321, 0.01]}
    assert_same_tokens(x, device, **filters, seeds=torch.arange(4), positions=0)


def the_first_and_last_coin(device="cpu"):
    """They give the first and the last token that is kept, where top-p splits a tie too."""
    from maskcheck.fast._triton import edits, sample
    from maskcheck.fast._triton.parameters import read_parameters

    x = torch.zeros(4, 700, device=device)
    x[:, :130], x[:, 642:] = -math.inf, -math.inf
    given = {"temperature": 1, "top_k": 0, "top_p": [1, 1, 0.25, 0.25], "min_p": 0}
    coins = torch.tensor([0, 2**_draw.COIN_BITS - 1] * 2, device=device)
    tokens = torch.empty_like(coins)
    sample.draw(x, edits.NO_EDITS, read_parameters(given, x), coins, tokens)
    assert tokens.tolist() == [130, 641, 514, 641]
    # Nor does either accept or draw a token of probability 0.
    p = torch.tensor([0, 0.5, 0.5, 0], device=device).expand(2, 2, 4)
    drafts = torch.zeros(2, 1, dtype=torch.int64, device=device)
    uniforms = torch.tensor([[0.0, 0.0], [0.0, 1.0]], device=device)
    emitted = verify_drafts(p, None, drafts, uniforms=uniforms, backend="triton")
    assert emitted.tolist() == [[1, -1], [2, -1]]


def awkward_probs(rng, requests, slots, vocab):
    probs = noise(requests * slots, vocab, rng.getrandbits(30)).div(rng.choice([1, 9])).softmax(1)
    probs = probs.view(requests, slots, vocab).to(rng.choice([*DTYPES, torch.float64]))
    for special in rng.sample([0, -0.0, -1, math.nan, math.inf, 1e-42], rng.choice([0, 0, 2])):
        spoiled = noise(requests * slots, vocab, rng.getrandbits(30)) > rng.choice([-4, 4])
        probs[spoiled.view_as(probs)] = special
    return probs.permute(2, 1, 0).contiguous().permute(2, 1, 0) if rng.random() < 0.3 else probs


def assert_same_verdicts(p, q, drafts, device, **given):
    given |= {"target_probs": p, "draft_probs": q, "draft_tokens": drafts}
    emitted = verify_drafts(**moved(given, device), backend="triton")
    assert emitted.tolist() == verify_drafts(**given, backend="torch").tolist(), given


def awkward_chains(count, seed, device="cpu", vocabs=(1, 3, 3, 200, 700), ks=(0, 1, 3)):
    rng = random.Random(seed)
    for _ in range(count):
        requests, k, vocab = rng.choice([1, 5, 9]), rng.choice(ks), rng.choice(vocabs)
        p = awkward_probs(rng, requests, k + 1, vocab)
        q = rng.choice([None, p[:, :k], awkward_probs(rng, requests, k, vocab)])
        drafts = p[:, :k].nan_to_num(0).argmax(2).to(rng.choice([torch.int32, torch.int64]))
        for row in drafts if k else ():
            row[rng.randrange(k)] = rng.choice([-1, 0, vocab - 1])
        uniforms = torch.tensor(rng.choices([0, 0.3, 0.8, 1, -1, math.nan], k=requests * (k + 1)))
        coins = {"uniforms": uniforms.float().view(requests, k + 1)}
        assert_same_verdicts(
            p,
            q,
            drafts,
            device,
            num_drafts=rng.choice([None, k - 1, torch.arange(requests) - 1]),
            greedy=rng.choice([None, torch.arange(requests) % 2 == 0]),
            **rng.choice([coins, some_seeds(rng, requests)]),
        )


def wide_and_long_chains(device="cpu"):
    """On a GPU's tiles: several programs to a row, and two rounds of a chain's slots."""
    awkward_chains(3, seed=2, device=device, vocabs=[9000], ks=[1])
    p, drafts = torch.tensor([0.5, 0.5]).repeat(3, 601, 1), torch.zeros(3, 600, dtype=torch.int64)
    p[1, 550, 0], drafts[2, 520] = 0, -1
    assert_same_verdicts(p, p[:1, 1:].expand(3, -1, -1), drafts, device, seeds=5, positions=0)


def awkward_penalties(count, seed, device="cpu"):
    rng = random.Random(seed)
    for _ in range(count):
        x = awkward_logits(rng, widths=(1, 5, 700))
        rows, vocab = x.shape

        def history(rows=rows, vocab=vocab):
            lists = [rng.choices(range(vocab), k=rng.choice([0, 3, 300])) for _ in range(rows)]
            table = torch.tensor([rng.choices(range(vocab), k=4) for _ in range(rows)])
            return rng.choice([None, lists, table])

        bias = {rng.randrange(vocab): rng.choice([0.123, -100, 1e300, -math.inf]) for _ in range(3)}
        repetition = rng.choices([1, 1.1, 0.5, 1e-46, 1e60], k=rows)
        given = {
            "prompt_tokens": history(),
            "output_tokens": history(),
            "repetition_penalty": torch.tensor(repetition, dtype=torch.float64),
            "frequency_penalty": rng.choice([0, 0.3, -2]),
            "presence_penalty": rng.choices([0, 0.7, 2], k=rows),
            "logit_bias": rng.choice([None, rng.choices([None, bias], k=rows)]),
        }
        got, expected = x.to(device, copy=True), x.clone()
        apply_penalties_inplace(got, backend="triton", **moved(given, device))
        apply_penalties_inplace(expected, backend="torch", **given)
        torch.testing.assert_close(got.cpu(), expected, rtol=0, atol=0, equal_nan=True)
