"""Inputs that the suites of maskcheck.fast share. They go beyond the contracts' domains."""

import math

import torch

from maskcheck.fast import _chunk, _select, _tensors, apply_token_bitmask_inplace

DTYPES = [torch.float32, torch.float16, torch.bfloat16]


def noise(rows, width, seed=0):
    return 3 * torch.randn(rows, width, generator=torch.Generator().manual_seed(seed))


def random_words(rows, count, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return torch.randint(-(2**31), 2**31, (rows, count), generator=generator, dtype=torch.int32)


def awkward_logits(rng, widths=(1, 2, 5, 40, 700, 3000)):
    """Tied, subnormal, huge, not finite, or stored column by column."""
    rows, width, dtype = rng.choice([1, 3, 5]), rng.choice(widths), rng.choice(DTYPES)
    x = noise(rows, width, rng.getrandbits(30)) * rng.choice([1e-40, 0.01, 1, 1, 3, 1e30])
    x = (x.round() if rng.random() < 0.5 else x).to(dtype)
    specials = [-math.inf, math.nan, math.inf, -0.0, torch.finfo(dtype).min, torch.finfo(dtype).max]
    for _ in range(rng.choice([0, 0, 1, 3])):
        x[noise(rows, width, rng.getrandbits(30)) > rng.choice([-7, 0, 7])] = rng.choice(specials)
    return x.T.contiguous().T if rng.random() < 0.3 else x


def awkward_call(rng, **options):
    x = awkward_logits(rng, **options)
    values = {
        "temperature": [0, 1, 1, 0.7, 2e-5, 50, 3e38],
        "top_k": [0, 0, 1, 2, 20, 600],
        "top_p": [1, 0.9137, 0.5311, 1e-9, 0.9973],
        "min_p": [0, 0, 0, 0.1, 0.9],
    }
    return x, {name: rng.choices(each, k=len(x)) for name, each in values.items()}


def choose_path(rng, assign):
    """Moves the sizes at which the torch back end switches path, so that small rows reach all."""
    assign(_chunk, "NARROW", rng.choice([0, 0, 512]))
    assign(_chunk, "SPARE", rng.choice([0, 32]))
    assign(_chunk, "LONGEST_LIST", rng.choice([6, 1024]))
    assign(_tensors, "ELEMENTS_PER_THREAD", rng.choice([300, 1 << 17]))
    assign(_select, "FEW", rng.choice([1, 3, 512]))
    assign(_select, "SMALL", rng.choice([0, 0, 9, 1 << 16]))


def same_bits(x, y):
    integer = torch.int32 if x.dtype == torch.float32 else torch.int16
    return torch.equal(x.view(integer).cpu(), y.view(integer).cpu())


def check_shard_by_shard(rng, device="cpu", backend=None):
    """Masking the shards of random edges equals masking the whole, bit by bit."""
    x = awkward_logits(rng, widths=(5, 64, 100, 700))
    rows, width = x.shape
    words = random_words(rows, rng.choice([1, 3, 22]), rng.getrandbits(30))
    vocab_size = rng.choice([None, rng.randint(0, width)])
    indices = rng.choice([None, rng.choices(range(rows), k=rng.randint(0, rows))])
    bits = (words[:, :, None] >> torch.arange(32) & 1).flatten(1)[:, :width][:, :vocab_size]
    expected = x.clone()
    for row in range(rows) if indices is None else indices:
        expected[row, : bits.shape[1]][bits[row] == 0] = -math.inf
    x, edges = x.to(device), sorted(rng.choices(range(width), k=2))
    for start, stop in zip([0, *edges], [*edges, width], strict=True):
        apply_token_bitmask_inplace(
            x[:, start:stop],
            words,
            vocab_size=vocab_size,
            indices=indices,
            vocab_start=start,
            backend=backend,
        )
    assert same_bits(x, expected), (edges, vocab_size, indices, words)


def around_a_cut(x, count):
    """41 neighbouring float32 values of top_p, about the one that keeps just `count` tokens."""
    share = x.double().softmax(1).topk(count).values.sum().float()
    return (share.view(torch.int32) + torch.arange(-20, 21, dtype=torch.int32)).view(torch.float32)
