"""The Triton kernels, compiled for four architectures as a launch on each would compile them."""

import contextlib
import os
from unittest import mock

import pytest
import torch

from maskcheck import fast
from maskcheck.fast._backends import kernels
from suites.fast.inputs import random_words

triton = pytest.importorskip("triton")

pytestmark = [
    pytest.mark.skipif(os.environ.get("TRITON_INTERPRET") == "1", reason="interpreter is on"),
    pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION"),
]

ARCHITECTURES = {
    "sm_80": ("cuda", 80, 32),
    "sm_90": ("cuda", 90, 32),
    "sm_100": ("cuda", 100, 32),
    "gfx942": ("hip", "gfx942", 64),
}
IN_CI = [pytest.mark.slow, pytest.mark.ci]
_LAUNCHERS = ("_triton", "_triton.bitmask", "_triton.speculative", "_triton.penalties")


def test_a_cpu_tensor_without_the_interpreter_is_refused():
    with pytest.raises(ValueError, match=r"needs CUDA tensors.*TRITON_INTERPRET=1"):
        fast.sampling_keep_mask(torch.zeros(1, 2), backend="triton")


def _variant(kernel, arguments):
    return kernel.__name__, tuple(argument is None for argument in arguments)


@contextlib.contextmanager
def launches():
    """Collects each distinct launch, and runs none."""
    seen = {}

    def record(kernel, like, programs, *arguments, **sizes):
        seen[_variant(kernel, arguments)] = kernel, arguments, sizes

    with contextlib.ExitStack() as stack:
        for module in [kernels(name) for name in _LAUNCHERS]:
            stack.enter_context(mock.patch.object(module, "launch", record))
        yield seen


def mask_launches(x):
    words = random_words(len(x), -(-x.shape[1] // 32))
    with launches() as seen:
        fast.sampling_keep_mask(x, top_p=0.9, backend="triton")
        fast.rows_have_valid_token(words, 99, backend="triton")
        for indices in (None, [0]):
            fast.apply_token_bitmask_inplace(x, words, indices=indices, backend="triton")
    # The sharded mask runs the same kernels without block maxima.
    for name in ("list_kernel", "write_kernel"):
        kernel, arguments, sizes = next(launch for key, launch in seen.items() if key[0] == name)
        place = kernel.arg_names.index("maxima")
        seen[name, "sharded"] = kernel, (*arguments[:place], None, *arguments[place + 1 :]), sizes
    return seen.values()


def draw_launches(x):
    p, drafts = x[None], torch.zeros(1, 1, dtype=torch.int64)
    some = {"num_drafts": 1, "uniforms": torch.zeros(1, 2), "greedy": torch.tensor([True])}
    with launches() as seen:
        fast.sample_tokens(x, top_p=0.9, seeds=1, positions=1, backend="triton")
        fast.verify_drafts(p, p[:, :1], drafts, **some, backend="triton")
        # Only this function takes float64.
        fast.verify_drafts(p.double(), None, drafts.int(), backend="triton")
        for bias in (None, [{0: 1.0}, None]):
            history = {"output_tokens": [[0], []], "logit_bias": bias}
            fast.apply_penalties_inplace(x, **history, backend="triton")
        with mock.patch.object(kernels("_triton.step"), "check_device"):
            sampler = fast.Sampler(x.shape[1], 2, 0, backend="triton")
        sampler.step_slots(torch.tensor([sampler.admit("a", [0]), -1]), x)
    of_masks = {_variant(kernel, arguments) for kernel, arguments, _ in mask_launches(x)}
    return [launch for variant, launch in seen.items() if variant not in of_masks]


def compile_launch(kernel, arguments, sizes, architecture):
    """Triton's own binder decides which arguments are constant or aligned."""
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource, make_backend
    from triton.runtime.jit import create_function_from_signature

    target = GPUTarget(*ARCHITECTURES[architecture])
    backend, named = make_backend(target), sizes | kernels("_triton").OPTIONS
    bind = create_function_from_signature(kernel.signature, kernel.params, backend)
    options, *source = kernel._pack_args(backend, named, *bind(*arguments, **named))
    return triton.compile(ASTSource(kernel, *source), target, vars(options))


def code_of(launched, architecture):
    """Each kernel's PTX, or None for AMD."""
    code = {}
    for kernel, arguments, sizes in launched:
        compiled = compile_launch(kernel, arguments, sizes, architecture)
        assert compiled.asm["hsaco" if architecture == "gfx942" else "cubin"]
        code[kernel.__name__] = compiled.asm.get("ptx")
    return code


def builds(first_marks, other_marks):
    """The marks are those of bfloat16: on sm_90, and on the other architectures."""
    inputs = [(torch.bfloat16, 4096), (torch.float32, 4096), (torch.float16, 100)]
    cases = []
    for architecture in ARCHITECTURES:
        for dtype, width in inputs:
            marks = first_marks if architecture == "sm_90" else other_marks
            marks = marks if dtype == torch.bfloat16 else pytest.mark.slow
            name = f"{architecture}-{str(dtype).removeprefix('torch.')}"
            cases.append(pytest.param(architecture, dtype, width, marks=marks, id=name))
    return pytest.mark.parametrize(("architecture", "dtype", "width"), cases)


@builds((), pytest.mark.slow)
def test_the_masks_compile(architecture, dtype, width):
    code = code_of(mask_launches(torch.zeros(2, width, dtype=dtype)), architecture)
    assert len(code) == 10
    if architecture != "gfx942":
        assert "fma.rn.f32" not in code["histogram_kernel"] + code["cut_kernel"]
        assert ("ld.global.v4" in code["maxima_kernel"]) == (width % 16 == 0)


@builds(IN_CI, pytest.mark.slow)
def test_the_draws_compile(architecture, dtype, width):
    code = code_of(draw_launches(torch.zeros(2, width, dtype=dtype)), architecture)
    assert len(code) == 13
    if architecture != "gfx942":
        # Either would round otherwise than the CPU does, and change a seeded token.
        for name, ptx in code.items():
            assert "fma.rn" not in ptx, name
            assert "div.full" not in ptx, name
