"""Log-probs and entropy beyond their contracts: back ends, layouts, memory and bad arguments."""

import math
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch

from maskcheck import fast
from maskcheck.fast import _cpu

CPU_BACKENDS = [
    "torch",
    pytest.param("numba", marks=pytest.mark.skipif(not _cpu.available(), reason="needs Numba")),
]
DTYPES = [torch.float32, torch.bfloat16, torch.float16]


def inputs(shape, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    logits = (torch.randn(shape, generator=generator) * 4).to(dtype)
    tokens = torch.randint(shape[-1], shape[:-1], generator=generator)
    keep = (torch.rand(shape, generator=generator) < 0.6).scatter_(-1, tokens[..., None], True)
    temperature = torch.rand(shape[:-1], generator=generator) + 0.3
    return logits, tokens, {"keep_mask": keep, "temperature": temperature}


def everything(logits, tokens, **given):
    """The log-probs, their gradient, the entropy and its gradient."""
    upstream = torch.linspace(-1, 2, tokens.numel(), device=tokens.device).view(tokens.shape)
    results = []
    for function, positional in ((fast.token_log_probs, [tokens]), (fast.entropy, [])):
        leaf = logits.detach().requires_grad_()
        value = function(leaf, *positional, **given)
        results += [value.detach(), *torch.autograd.grad(value, leaf, upstream)]
    return results


def assert_same_bits(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        torch.testing.assert_close(one, other, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_compiled_kernels_give_the_bits_of_the_torch_back_end(dtype):
    pytest.importorskip("numba")
    logits, tokens, given = inputs((6, 4100), dtype)
    # Gradients that overflow float16, and rows that are NaN, infinite and empty.
    given["temperature"][0], logits[1, 7], logits[2, 7], logits[3] = (
        2e-5,
        math.nan,
        math.inf,
        -math.inf,
    )
    given["keep_mask"][1:3, 7] = True
    assert_same_bits(
        everything(logits, tokens, **given, backend="numba"),
        everything(logits, tokens, **given, backend="torch"),
    )


@pytest.mark.parametrize("backend", CPU_BACKENDS)
def test_any_layout_gives_the_same_bits(backend):
    logits, tokens, given = inputs((2, 3, 5, 40), torch.bfloat16)
    plain = everything(logits, tokens, **given, backend=backend)
    for restride in (
        lambda x: torch.cat([x, x], 2)[:, :, :5],
        lambda x: x.transpose(0, 2).contiguous().transpose(0, 2),
        lambda x: x.transpose(2, 3).contiguous().transpose(2, 3),
    ):
        assert_same_bits(everything(restride(logits), tokens, **given, backend=backend), plain)
        strided = given | {"keep_mask": restride(given["keep_mask"])}
        assert_same_bits(everything(logits, tokens, **strided, backend=backend), plain)
    one_row = {name: value[1, 2, 3] for name, value in given.items()}
    assert fast.entropy(logits[1, 2, 3], **one_row, backend=backend) == plain[2][1, 2, 3]


def test_parameters_may_be_shared_by_a_sequence_or_by_the_batch():
    logits, tokens, given = inputs((2, 3, 8))
    row, per_sequence = given["keep_mask"][0, 0], torch.tensor([[0.7], [2.0]])
    full = {"keep_mask": row.expand(2, 3, 8).clone(), "temperature": per_sequence.repeat(1, 3)}
    for temperature in (per_sequence, per_sequence[..., None], [[0.7], [2.0]]):
        shared = everything(logits, tokens, keep_mask=row, temperature=temperature)
        assert_same_bits(shared, everything(logits, tokens, **full))


@pytest.mark.parametrize("backend", CPU_BACKENDS)
def test_rows_that_keep_nothing_or_have_diverged(backend):
    inf, nan = math.inf, math.nan
    logits = torch.tensor([[-inf, -inf], [nan, 0], [inf, 0], [nan, 0], [nan, 0]])
    keep = torch.tensor([[1, 1], [1, 1], [1, 1], [0, 1], [1, 1]]).bool()
    tokens = torch.tensor([0, 1, 1, 1, -100])
    log_probs, gradient, entropy, entropy_gradient = everything(
        logits, tokens, keep_mask=keep, backend=backend
    )
    assert_same_bits(
        [log_probs, entropy], torch.tensor([[-inf, nan, nan, 0, 0], [0, nan, nan, 0, nan]])
    )
    assert not gradient[[0, 3, 4]].any()
    assert not entropy_gradient[[0, 3]].any()
    assert gradient[1:3].isnan().all()


def test_a_nearly_certain_token_keeps_its_digits():
    log_prob, gradient, *_ = everything(torch.tensor([0.0, -20.0]), torch.tensor(0))
    assert float(log_prob) == pytest.approx(-math.exp(-20), rel=1e-5)
    assert gradient.tolist() == pytest.approx([-math.exp(-20), math.exp(-20)], rel=1e-5)


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize("backend", CPU_BACKENDS)
def test_nothing_but_the_gradient_is_as_large_as_a_sliced_batch(backend):
    logits = torch.zeros(2, 65, 32_000, dtype=torch.bfloat16)[:, :-1]
    tokens, keep = torch.zeros(2, 64, dtype=torch.int64), torch.ones(32_000, dtype=torch.bool)
    activities = [torch.profiler.ProfilerActivity.CPU]
    with torch.profiler.profile(activities=activities, profile_memory=True) as profile:
        everything(logits, tokens, keep_mask=keep, temperature=0.7, backend=backend)
    sizes = [event.self_cpu_memory_usage for event in profile.events()]
    assert [size for size in sizes if size > logits.nbytes / 3] == [logits.nbytes] * 2


def test_logits_that_change_before_the_backward_pass_are_noticed():
    logits = torch.zeros(2, 3, requires_grad=True).clone()
    result = fast.entropy(logits)
    logits.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


@pytest.mark.slow
def test_it_runs_inside_a_compiled_function():
    logits, tokens, given = inputs((3, 50))

    def loss(x):
        return (fast.token_log_probs(2 * x, tokens, **given) + fast.entropy(x, **given)).sum()

    leaf = logits.requires_grad_()
    compiled, eager = torch.compile(loss, backend="aot_eager")(leaf), loss(leaf)
    assert_same_bits(*([y, *torch.autograd.grad(y, leaf)] for y in (compiled, eager)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"logits": torch.zeros(2, 3, 4).double()}, "logits must be a float32"),
        ({"logits": torch.zeros(2, 3, 0)}, r"shape \[..., vocab\]"),
        ({"tokens": torch.zeros(2, 3)}, "tokens must be an int32 or int64 tensor"),
        ({"tokens": torch.zeros(6).long()}, r"of shape \[2, 3\]"),
        ({"tokens": torch.full((2, 3), 4)}, "from 0 to 3, or -100, got 4"),
        ({"tokens": torch.full((2, 3), -1)}, "got -1"),
        ({"keep_mask": torch.ones(2, 3, 4)}, "keep_mask must be a bool tensor"),
        ({"keep_mask": torch.ones(3, 4).bool()}, r"shape \[2, 3, 4\], or one row"),
        ({"temperature": math.nan}, "temperature must be finite"),
        ({"temperature": None}, "temperature must be a number"),
        ({"temperature": torch.ones(3)}, r"the shape \[2, 3\], where any size may be 1"),
        ({"temperature": torch.ones(1, requires_grad=True)}, "temperature gets no gradient"),
        ({"backend": "cuda"}, "backend must be"),
    ],
)
def test_a_bad_argument_is_named(changes, message):
    good = {"logits": torch.zeros(2, 3, 4), "tokens": torch.zeros(2, 3).long()}
    with pytest.raises(ValueError, match=message):
        fast.token_log_probs(**good | changes)


def test_a_vocabulary_that_the_shards_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="real_vocab_size 5 does not fit 1 shard"):
        fast.vocab_parallel_entropy(torch.zeros(2, 4), real_vocab_size=5)


def interpreted():
    """Runs in a process of its own, because Triton chooses its interpreter on import."""
    from maskcheck.fast import _triton

    for rows, width in ((3, 100), (2, 4500)):
        logits, tokens, given = inputs((rows, width))
        logits[0], logits[1, tokens[1]] = -math.inf, math.nan
        whole = everything(logits, tokens, **given, backend="triton")
        with mock.patch.object(_triton, "interpreter_tile", return_value=_triton.GPU_TILE):
            assert_same_bits(everything(logits, tokens, **given, backend="triton"), whole)
        for ours, eager in zip(
            whole, everything(logits, tokens, **given, backend="torch"), strict=True
        ):
            torch.testing.assert_close(ours, eager, rtol=1e-5, atol=1e-6, equal_nan=True)

    # A row that starts past 2**31 elements. The memory between the rows is never touched.
    far = torch.empty(2**31 + 4, dtype=torch.float16).as_strided((3, 4), (2**30, 1))
    far.copy_(torch.eye(3, 4))
    near, tokens = far.contiguous(), torch.arange(3)
    assert_same_bits(*(everything(x, tokens, backend="triton") for x in (far, near)))


@pytest.mark.slow
@pytest.mark.ci
def test_the_triton_kernels_in_the_interpreter_with_a_gpus_tiles():
    pytest.importorskip("triton")
    run = subprocess.run(
        [sys.executable, "-c", f"from {__name__} import interpreted; interpreted()"],
        env={**os.environ, "TRITON_INTERPRET": "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.skipif(os.environ.get("TRITON_INTERPRET") == "1", reason="the interpreter is on")
@pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")
@pytest.mark.parametrize(
    "target",
    [
        pytest.param(("cuda", 90, 32), marks=[pytest.mark.slow, pytest.mark.ci]),
        *(
            pytest.param(target, marks=pytest.mark.slow)
            for target in (("cuda", 80, 32), ("cuda", 100, 32), ("hip", "gfx942", 64))
        ),
    ],
    ids=str,
)
def test_the_triton_kernels_compile(target):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from maskcheck.fast._triton import GPU_TILE, OPTIONS, softmax

    rows, columns = GPU_TILE
    types = {"logits": "*bf16", "gradient": "*bf16", "keep": "*u1", "sums": "*i64", "unit": "fp32"}
    types |= dict.fromkeys(("top", "tops", "slopes", "factors", "shifts"), "*fp32")
    for kernel, variant in [
        (softmax.top_kernel, {}),
        (softmax.sums_kernel, {"SUMS": 2}),
        (softmax.sums_kernel, {"SUMS": 1, "keep": None}),
        (softmax.gradient_kernel, {}),
        (softmax.gradient_kernel, {"keep": None, "shifts": None}),
    ]:
        fixed = {"ROWS": rows, "COLUMNS": columns, "column_stride": 1, **variant}
        signature = {
            n: "constexpr" if n in fixed else types.get(n, "i32") for n in kernel.arg_names
        }
        compiled = triton.compile(ASTSource(kernel, signature, fixed), GPUTarget(*target), OPTIONS)
        assert compiled.asm["hsaco" if target[0] == "hip" else "cubin"]


@pytest.mark.gpu
@pytest.mark.parametrize("backend", ["torch", "triton"])
def test_a_gpu_agrees_with_the_cpu(backend):
    logits, tokens, given = inputs((2, 5, 151_936))
    on_gpu = {name: value.cuda() for name, value in given.items()}
    results = everything(logits.cuda(), tokens.cuda(), **on_gpu, backend=backend)
    for ours, on_cpu in zip(results, everything(logits, tokens, **given), strict=True):
        torch.testing.assert_close(ours.cpu(), on_cpu, rtol=1e-5, atol=1e-6)
