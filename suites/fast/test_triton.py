"""The Triton kernels without a GPU: in the interpreter, and compiled for four architectures."""

import itertools
import os
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch

from maskcheck.fast import (
    apply_token_bitmask_inplace,
    rows_have_valid_token,
    sampling_keep_mask,
    vocab_parallel_sampling_keep_mask,
)
from suites.fast.inputs import (
    around_a_cut,
    awkward_call,
    check_shard_by_shard,
    choose_path,
    noise,
    random_words,
)
from suites.fast.test_global_state import STATES, WITH_BACK_ENDS, assert_unchanged

triton = pytest.importorskip("triton")

ARCHITECTURES = {
    "sm_80": ("cuda", 80, 32),
    "sm_90": ("cuda", 90, 32),
    "sm_100": ("cuda", 100, 32),
    "gfx942": ("hip", "gfx942", 64),
}
IN_CI = [pytest.mark.slow, pytest.mark.ci]


def assert_same_as_torch(x, **given):
    expected = sampling_keep_mask(x, backend="torch", **given)
    assert torch.equal(sampling_keep_mask(x, backend="triton", **given), expected), (x, given)
    shard = vocab_parallel_sampling_keep_mask(
        x, real_vocab_size=x.shape[1], backend="triton", **given
    )
    assert torch.equal(shard, expected), (x, given)


def awkward_calls(count, seed):
    rng = random.Random(seed)
    for _ in range(count):
        x, given = awkward_call(rng)
        choose_path(rng, setattr)
        assert_same_as_torch(x, **given)
        check_shard_by_shard(rng, backend="triton")


def global_states():
    for name, state in itertools.product(WITH_BACK_ENDS, STATES):
        # Autocast trips over the half type that is not its own.
        other_half = torch.float16 if state.endswith("bfloat16") else torch.bfloat16
        assert_unchanged(name, state, "triton", [other_half])


def edges():
    from benchmarks.speed.passes import gpu_tiles
    from maskcheck.fast._triton import keep_mask

    # The weights are the torch back end's, to the last bit.
    x = noise(1, 3000)
    assert_same_as_torch(x.expand(41, -1), top_p=around_a_cut(x, 200))

    # Several programs to a row, a partial last one, a tie that spans them, and two chunks of rows.
    with gpu_tiles(), mock.patch.object(keep_mask, "CHUNK_LOGITS", 9000):
        assert_same_as_torch((noise(2, 8500) / 9).round(), top_k=[0, 3000], top_p=0.4321)
        check_shard_by_shard(random.Random(0), backend="triton")
        words = random_words(5, 700) * (noise(5, 1) > 0)
        words[:, :-1] = 0
        valid = rows_have_valid_token(words, 32 * 700 - 30, backend="triton")
        assert valid.tolist() == (words[:, -1] & 3 != 0).tolist()

    # A row that starts past 2**31 elements. The memory between the rows is never touched.
    far = torch.empty(2**31 + 4, dtype=torch.float16).as_strided((3, 4), (2**30, 1))
    far.copy_(torch.eye(3, 4))
    apply_token_bitmask_inplace(far, torch.tensor([[15], [15], [7]]).int(), backend="triton")
    assert far[:, 3].tolist() == [0, 0, -torch.inf]
    assert torch.equal(sampling_keep_mask(far, top_k=1, backend="triton"), far == 1)


def pass_counts():
    from benchmarks.speed import keep_mask, logits, passes

    for kind in logits.SYNTHETIC:
        x = logits.synthetic(kind, 1, 32_000).bfloat16()
        for work, filters in keep_mask.WORK.items():
            mask, loaded = passes.count_loads(x, **filters)
            assert torch.equal(mask, sampling_keep_mask(x, **filters, backend="torch"))
            assert 1 < loaded.logits <= passes.MOST_PASSES[work], (kind, work, loaded)


@pytest.mark.parametrize(
    "call",
    [
        "awkward_calls(6, seed=0)",
        pytest.param("edges()", marks=IN_CI),
        pytest.param("global_states()", marks=IN_CI),
        pytest.param("pass_counts()", marks=IN_CI),
        pytest.param("awkward_calls(300, seed=1)", marks=pytest.mark.slow),
    ],
)
def test_in_the_interpreter(call):
    """Runs in a process of its own, because Triton chooses its interpreter on import."""
    run = subprocess.run(
        [sys.executable, "-c", f"import {__name__} as tests; tests.{call}"],
        env={**os.environ, "TRITON_INTERPRET": "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr


compiles = pytest.mark.skipif(os.environ.get("TRITON_INTERPRET") == "1", reason="interpreter is on")


@compiles
def test_a_cpu_tensor_without_the_interpreter_is_refused():
    with pytest.raises(ValueError, match=r"needs CUDA tensors.*TRITON_INTERPRET=1"):
        sampling_keep_mask(torch.zeros(1, 2), backend="triton")


def launches(x):
    """Each distinct launch that the public functions make for these logits, unrun."""
    from maskcheck.fast import _triton
    from maskcheck.fast._triton import bitmask

    seen = {}

    def record(kernel, like, programs, *arguments, **sizes):
        absent = tuple(argument is None for argument in arguments)
        seen[kernel.__name__, absent] = kernel, arguments, sizes

    words = random_words(len(x), -(-x.shape[1] // 32))
    with mock.patch.object(_triton, "launch", record), mock.patch.object(bitmask, "launch", record):
        sampling_keep_mask(x, top_p=0.9, backend="triton")
        rows_have_valid_token(words, 99, backend="triton")
        for indices in (None, [0]):
            apply_token_bitmask_inplace(x, words, indices=indices, backend="triton")
    # The sharded mask runs the same kernels without block maxima.
    for name in ("list_kernel", "write_kernel"):
        kernel, arguments, sizes = next(launch for key, launch in seen.items() if key[0] == name)
        place = kernel.arg_names.index("maxima")
        seen[name, "sharded"] = kernel, (*arguments[:place], None, *arguments[place + 1 :]), sizes
    return seen.values()


def compile_launch(kernel, arguments, sizes, architecture):
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource
    from triton.runtime.jit import mangle_type

    from maskcheck.fast._triton import OPTIONS

    given = dict(zip(kernel.arg_names, arguments, strict=False))
    fixed = sizes | {name: None for name, value in given.items() if value is None}
    signature = {n: "constexpr" if n in fixed else mangle_type(given[n]) for n in kernel.arg_names}
    aligned = {
        (place,): [["tt.divisibility", 16]]
        for place, value in enumerate(arguments)
        if isinstance(value, torch.Tensor)
    }
    target = GPUTarget(*ARCHITECTURES[architecture])
    return triton.compile(ASTSource(kernel, signature, fixed, aligned), target, OPTIONS)


def build(architecture, dtype, width, marks=pytest.mark.slow):
    return pytest.param(
        architecture, dtype, width, marks=marks, id=f"{architecture}-{str(dtype)[6:]}"
    )


@compiles
@pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")
@pytest.mark.parametrize(
    ("architecture", "dtype", "width"),
    [
        build("sm_90", torch.bfloat16, 4096, marks=()),
        *(build(each, torch.bfloat16, 4096, IN_CI) for each in ("sm_80", "sm_100", "gfx942")),
        *(build(each, torch.float32, 4096) for each in ARCHITECTURES),
        *(build(each, torch.float16, 100) for each in ARCHITECTURES),
    ],
)
def test_the_kernels_compile(architecture, dtype, width):
    code = {}
    for kernel, arguments, sizes in launches(torch.zeros(2, width, dtype=dtype)):
        compiled = compile_launch(kernel, arguments, sizes, architecture)
        assert compiled.asm["hsaco" if architecture == "gfx942" else "cubin"]
        code[kernel.__name__] = compiled.asm.get("ptx")
    assert len(code) == 10
    if architecture != "gfx942":
        assert "fma.rn.f32" not in code["histogram_kernel"] + code["cut_kernel"]
        assert ("ld.global.v4" in code["maxima_kernel"]) == (width % 16 == 0)
