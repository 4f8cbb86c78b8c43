"""The public functions under torch.compile, and the custom operators that make that work."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from maskcheck import fast
from suites.fast.inputs import noise, random_words

OPERATORS = {
    "apply_token_bitmask_inplace",
    "apply_token_bitmask_to_checked_rows",
    "rows_have_valid_token",
    "sampling_keep_mask",
    "vocab_parallel_sampling_keep_mask",
}


def step(x, words, temperature):
    vocab = x.shape[1]
    fast.apply_token_bitmask_inplace(x, words, indices=[0, 2])
    fast.apply_token_bitmask_inplace(x[1, 64:], words[1], vocab_start=64)
    return (
        fast.sampling_keep_mask(x, temperature=temperature, top_k=50),
        fast.sampling_keep_mask(x, top_p=torch.linspace(0.1, 1, len(x)), min_p=[0.01] * len(x)),
        fast.vocab_parallel_sampling_keep_mask(x, real_vocab_size=vocab - 3, top_p=0.9),
        fast.rows_have_valid_token(words, vocab),
    )


@pytest.fixture(autouse=True)
def forget_earlier_graphs():
    torch.compiler.reset()


@pytest.mark.parametrize(
    "compiler", ["aot_eager", pytest.param("inductor", marks=pytest.mark.slow)]
)
def test_a_whole_graph_gives_what_eager_gives(compiler):
    compiled = torch.compile(step, fullgraph=True, backend=compiler)
    for rows, vocab in ((4, 32_000), (3, 640)):
        x, words = noise(rows, vocab), random_words(rows, vocab // 32)
        copy = x.clone()
        expected = (*step(copy, words, 0.7), copy)
        assert all(map(torch.equal, (*compiled(x, words, 0.7), x), expected))


def test_the_draws_run_inside_a_compiled_function():
    def draws(x, sampler):
        probs = x.softmax(1)[None]
        return (
            sampler.step(["a"], x[:1] * 2).tokens + 1,
            fast.sample_tokens(x * 2, top_k=5, seeds=1, positions=2),
            fast.verify_drafts(probs, None, probs[:, :1].argmax(2), seeds=1, positions=2),
        )

    results = []
    for function in (draws, torch.compile(draws, backend="aot_eager")):
        sampler = fast.Sampler(100, 1, 0)
        sampler.admit("a", [1], seed=3)
        results.append(function(noise(2, 100), sampler))
    assert all(map(torch.equal, *results))


def test_a_number_that_changes_is_not_compiled_again_and_is_still_checked():
    def mask(x, top_p):
        return fast.sampling_keep_mask(x, top_p=top_p)

    compiled, x = torch.compile(mask, fullgraph=True, backend="aot_eager"), noise(2, 100)
    # A whole graph raises at the ninth compilation.
    for top_p in torch.linspace(0.1, 0.9, 12).tolist():
        assert torch.equal(compiled(x, top_p), mask(x, top_p))
    with pytest.raises(ValueError, match="top_p must be in"):
        compiled(x, 1.5)


def test_a_forbidden_logit_gets_no_gradient_in_a_graph():
    def masked(leaf, words):
        x = leaf * 2
        fast.apply_token_bitmask_inplace(x, words)
        return x

    leaf = noise(2, 70).requires_grad_()
    x = torch.compile(masked, fullgraph=True, backend="aot_eager")(leaf, random_words(2, 3))
    x.backward(torch.ones_like(x))
    assert 0 < x.isinf().sum() < x.numel()
    assert torch.equal(leaf.grad, 2 * x.isfinite().float())


def test_the_validity_of_one_row_in_a_graph():
    compiled = torch.compile(fast.row_has_valid_token, fullgraph=True, backend="aot_eager")
    with torch._dynamo.config.patch(capture_scalar_outputs=True):
        assert [compiled(torch.tensor([word]).int(), 3) for word in (4, 8)] == [True, False]


def test_tensors_without_memory_get_results_without_memory():
    x, words = torch.empty(4, 64, device="meta"), torch.empty(4, 2, device="meta").int()
    results = step(x, words, 0.7)
    assert [(one.device.type, one.dtype) for one in results] == [("meta", torch.bool)] * 4
    assert [one.shape for one in results] == [(4, 64)] * 3 + [(4,)]


class OperatorCalls(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = {}

    def __torch_dispatch__(self, operator, types, arguments=(), named=None):
        if operator.namespace == "maskcheck":
            self.seen[operator] = arguments
        return operator(*arguments, **(named or {}))


@pytest.mark.slow
@pytest.mark.ci
def test_opcheck(monkeypatch):
    with monkeypatch.context() as patch, OperatorCalls() as calls:
        patch.setattr("maskcheck.fast._operators.is_dynamo_compiling", lambda: True)
        step(noise(4, 640), random_words(4, 20), 0.7)
    assert {operator.name().removeprefix("maskcheck::") for operator in calls.seen} == OPERATORS
    for operator, arguments in calls.seen.items():
        assert set(torch.library.opcheck(operator, arguments).values()) == {"SUCCESS"}
