"""The Triton back end's Sampler beside the torch back end's, on any device."""

import math
import random

import torch

from maskcheck.fast import Sampler
from suites.fast.inputs import DTYPES, noise


def awkward_request(rng, vocab):
    """The arguments of `admit`. Its bans and penalties fall on the tokens that the rows favour."""

    def some(count):
        return rng.choices(favoured(vocab), k=count)

    choices = {
        "temperature": [0, 0.7, 5],
        "top_k": [1, 3, 600],
        "top_p": [0.5311, 0.9137],
        "min_p": [0.1],
        "repetition_penalty": [1.3, 0.5],
        "frequency_penalty": [0.3, -0.5, 2],
        "presence_penalty": [0.7, -2],
        "logit_bias": [dict(zip(some(3), (2.5, -1, -math.inf), strict=True))],
        "allowed_token_ids": [some(1), some(6)],
        "bad_words": [[some(length) for length in (1, 2, 2, 2, 2, 3, 3)]],
        "min_tokens": [2, 6],
    }
    keywords = {name: rng.choice(each) for name, each in choices.items() if rng.random() < 0.4}
    histories = {"prompt_tokens": some(2), "output_tokens": some(rng.choice([0, 3]))}
    return histories | keywords | {"seed": rng.getrandbits(62)}


def favoured(vocab):
    """At the edges of a bitmask's words and of the blocks. The last of them ends a request."""
    return sorted({token % vocab for token in (0, 31, 32, 128, -1)})


def awkward_rows(rng, rows, vocab):
    x = noise(rows, vocab, rng.getrandbits(30)) / 3
    x[:, favoured(vocab)] += 9
    x[rng.randrange(rows), rng.choice(favoured(vocab))] = rng.choice([math.nan, math.inf, 0])
    return rng.choice([x, x.round(), x.T.contiguous().T]).to(rng.choice(DTYPES))


class Pair:
    """Two samplers that are given the same requests."""

    def __init__(self, vocab, slots, device):
        self.ours = Sampler(vocab, slots, vocab - 1, device=device, backend="triton")
        self.reference = Sampler(vocab, slots, vocab - 1, backend="torch")
        self.device, self.slot_of = device, {}

    def admit(self, request, **arguments):
        """In place of any request of that name."""
        self.ours.release(request)
        self.reference.release(request)
        self.slot_of[request] = self.ours.admit(request, **arguments)
        self.reference.admit(request, **arguments)

    def step(self, requests, x):
        on_device = x.to(self.device, copy=True)
        tokens = self.ours.step(requests, on_device).tokens.tolist()
        assert tokens == self.reference.step(requests, x).tokens.tolist(), (requests, x)
        torch.testing.assert_close(on_device.cpu(), x, rtol=0, atol=0, equal_nan=True)
        return tokens


def awkward_schedules(count, seed, device="cpu", steps=8):
    rng = random.Random(seed)
    for _ in range(count):
        vocab, slots = rng.choice([2, 5, 200, 700]), 13
        pair = Pair(vocab, slots, device)
        for request in range(slots):
            pair.admit(request, **awkward_request(rng, vocab))
        for _ in range(steps):
            requests = rng.sample(range(slots), rng.choice([1, slots - 2, slots]))
            pair.step(requests, awkward_rows(rng, len(requests), vocab))
            pair.admit(rng.randrange(slots), **awkward_request(rng, vocab))


def long_lists(device="cpu"):
    """On a GPU's tiles: each list takes several rounds, and a bad word spans two of them."""
    vocab = 17_000
    pair, x = Pair(vocab, 2, device), torch.zeros(2, vocab)
    x[:, [16_900, 16_901, 16_902, 16_903]] = torch.tensor([5, 4.5, 4.25, 4.125])
    words = [[token] for token in range(511)] + [[16_900, 16_900, 16_900]]
    pair.admit(0, prompt_tokens=[0], temperature=0, bad_words=words)
    allowed, prompt = range(16_901, vocab), [*range(600), 16_901]
    penalties = {"repetition_penalty": 1.01, "frequency_penalty": 2}
    pair.admit(1, prompt_tokens=prompt, temperature=0, allowed_token_ids=allowed, **penalties)
    by_request = zip(*(pair.step([0, 1], x) for _ in range(4)), strict=True)
    assert [[token - 16_900 for token in row] for row in by_request] == [[0, 0, 1, 0], [1, 2, 3, 1]]
