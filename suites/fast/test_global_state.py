"""No result depends on torch's default dtype, its default device or autocast."""

import contextlib
import functools
import math

import pytest
import torch

from maskcheck import fast
from suites.fast.inputs import DTYPES, noise, random_words


@contextlib.contextmanager
def default_dtype(dtype):
    before = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


STATES = {
    "float16": lambda: default_dtype(torch.float16),
    "bfloat16": lambda: default_dtype(torch.bfloat16),
    "float64": lambda: default_dtype(torch.float64),
    "autocast-float16": lambda: torch.autocast("cpu", torch.float16),
    "autocast-bfloat16": lambda: torch.autocast("cpu", torch.bfloat16),
    # A tensor that lands on the default device has no values, so it cannot go unnoticed.
    "meta-device": lambda: torch.device("meta"),
}

# The inputs are made here, before any state changes.
ROWS, VOCAB = 4, 700
LOGITS = {dtype: noise(ROWS, VOCAB).to(dtype) for dtype in DTYPES}
WORDS = random_words(ROWS, math.ceil(VOCAB / 32))
TOKENS = torch.tensor([0, 699, -100, 5])
KEEP = noise(ROWS, VOCAB, seed=1) > -4
# A greedy row, one that a shortlist settles, and two that need selection.
FILTERS = {
    "temperature": [0, 0.7, 1.3, 0.9],
    "top_k": [0, 20, 600, 0],
    "top_p": [1, 0.9, 0.99, 0.8],
    "min_p": [0, 0.01, 0, 0.001],
}
REQUESTS = 64
TARGET, DRAFT = (noise(REQUESTS * 3, 5, seed).view(REQUESTS, 3, 5).softmax(2) for seed in (2, 3))
DRAFTS = DRAFT[:, :2].argmax(2)
UNIFORMS = noise(REQUESTS, 3, seed=4).sigmoid()
GREEDY = torch.arange(REQUESTS) % 4 == 0


def keep_masks(x, backend):
    # Rows that are long enough for the histograms, and short enough to be their own shortlist.
    sizes = [x, x[:, :40]] + ([x.repeat(1, 50)] if backend != "triton" else [])
    return [fast.sampling_keep_mask(each, backend=backend, **FILTERS) for each in sizes]


def sharded_keep_mask(x, backend):
    given = {"real_vocab_size": VOCAB - 3, "backend": backend}
    return [fast.vocab_parallel_sampling_keep_mask(x, **given, **FILTERS)]


def with_gradient(name, *tokens, **given):
    def call(x, backend):
        results = []
        for temperature in (0.7, FILTERS["temperature"]):
            leaf = x.clone().requires_grad_()
            value = getattr(fast, name)(
                leaf, *tokens, temperature=temperature, keep_mask=KEEP, backend=backend, **given
            )
            results += [value.detach(), *torch.autograd.grad(value.sum(), leaf)]
        return results

    return call


def bitmask_applied(x, backend):
    copies = [x.clone() for _ in range(3)]
    for copy, indices in zip(copies, (None, [0, 2], TOKENS[:1]), strict=True):
        fast.apply_token_bitmask_inplace(copy, WORDS, indices=indices, backend=backend)
    return copies


def penalized(x, backend):
    x = x.clone()
    fast.apply_penalties_inplace(
        x,
        prompt_tokens=[[1, 2]] * ROWS,
        output_tokens=[[2, 3, 3]] * ROWS,
        repetition_penalty=1.1,
        frequency_penalty=0.3,
        presence_penalty=[0.1, 0.2, 0.3, 0.7],
        logit_bias=[{4: 0.123}] * ROWS,
        backend=backend,
    )
    return [x]


def samples(x, backend):
    sample = functools.partial(fast.sample_tokens, backend=backend)
    return [
        sample(x, seeds=[1, 2, 3, 4], positions=7, **FILTERS),
        sample(x, top_k=3, generator=torch.Generator().manual_seed(0)),
    ]


def stepped(x, backend):
    sampler, requests = fast.Sampler(VOCAB, ROWS, 0, backend=backend), list(range(ROWS))
    extras = {"repetition_penalty": 1.1, "logit_bias": {4: 0.123}, "bad_words": [[2, 3]]}
    for row in requests:
        filters = {name: values[row] for name, values in FILTERS.items()}
        sampler.admit(row, [1], [2], **filters, **extras, seed=row, min_tokens=2, logprobs=1)
    return [sampler.step(requests, x) for _ in range(2)]


def verified(x, backend):
    verify = functools.partial(fast.verify_drafts, backend=backend)
    target, draft = TARGET.to(x.dtype), DRAFT[:, :2].to(x.dtype)
    return [
        verify(target, draft, DRAFTS, uniforms=UNIFORMS, greedy=GREEDY),
        verify(target, target[:, :2], DRAFTS, seeds=range(REQUESTS), positions=3),
        verify(target, None, DRAFTS, num_drafts=1, generator=torch.Generator().manual_seed(0)),
    ]


def guided(x, _):
    pytest.importorskip("xgrammar")
    decoder = fast.GuidedDecoder([b"a", b"b", b""], [2], VOCAB, slots=1, max_draft=ROWS - 1)
    decoder.admit(0, 'root ::= "abab"')
    x = x.clone()
    assert decoder.mask(x, {0: [0, 1, 0]}) == {}
    return [x]


WITH_BACK_ENDS = {
    "sampling_keep_mask": keep_masks,
    "vocab_parallel_sampling_keep_mask": sharded_keep_mask,
    "token_log_probs": with_gradient("token_log_probs", TOKENS),
    "entropy": with_gradient("entropy"),
    "vocab_parallel_token_log_probs": with_gradient(
        "vocab_parallel_token_log_probs", TOKENS, real_vocab_size=VOCAB
    ),
    "vocab_parallel_entropy": with_gradient("vocab_parallel_entropy", real_vocab_size=VOCAB - 3),
    "apply_token_bitmask_inplace": bitmask_applied,
    "rows_have_valid_token": lambda _, backend: [
        fast.rows_have_valid_token(WORDS, 1, backend=backend)
    ],
    "row_has_valid_token": lambda _, backend: [
        fast.row_has_valid_token(row, 1, backend=backend) for row in WORDS
    ],
    "apply_penalties_inplace": penalized,
    "sample_tokens": samples,
    "Sampler": stepped,
    "verify_drafts": verified,
}
CALLS = WITH_BACK_ENDS | {"GuidedDecoder": guided}


@functools.cache
def plain_results(name, dtype, backend):
    return CALLS[name](LOGITS[dtype], backend)


def assert_unchanged(name, state, backend, dtypes=DTYPES):
    for dtype in dtypes:
        expected = plain_results(name, dtype, backend)
        with STATES[state]():
            got = CALLS[name](LOGITS[dtype], backend)
        # This compares the dtypes and the devices too.
        torch.testing.assert_close(got, expected, rtol=0, atol=0)


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize(
    # The Inductor defaults are a dictionary, and touch no tensor.
    "name",
    sorted(set(fast.__all__) - {"apply_deterministic_inductor_defaults"}),
)
def test_results_are_identical(name, state):
    assert_unchanged(name, state, "torch")
    if name in WITH_BACK_ENDS:
        # The default back end is Numba's, where that is installed.
        assert_unchanged(name, state, None)
