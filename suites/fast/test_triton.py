"""The Triton kernels without a GPU: in the interpreter, and compiled for four architectures."""

import os
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch

from maskcheck.fast import apply_token_bitmask_inplace, rows_have_valid_token, sampling_keep_mask
from suites.fast.inputs import awkward_call, check_shard_by_shard, noise, random_words

triton = pytest.importorskip("triton")

ARCHITECTURES = {
    "sm_80": ("cuda", 80, 32),
    "sm_90": ("cuda", 90, 32),
    "sm_100": ("cuda", 100, 32),
    "gfx942": ("hip", "gfx942", 64),
}


def interpreted():
    """Runs in a process of its own, because Triton chooses its interpreter on import."""
    from maskcheck.fast import _triton

    rng = random.Random(0)
    for _ in range(10):
        x, given = awkward_call(rng)
        mask = sampling_keep_mask(x, backend="triton", **given)
        assert torch.equal(mask, sampling_keep_mask(x, **given)), (x, given)
        check_shard_by_shard(rng, backend="triton")

    # With a GPU's tiles: several programs, a partial last one, and a tie that spans tiles.
    gpu_tiles = {width: _triton.tile(1, width, interpreted=False) for width in (100, 4500)}
    for (width, tile), rows in zip(gpu_tiles.items(), (17, 1), strict=True):
        with mock.patch.object(_triton, "tile", return_value=tile):
            x = (noise(rows, width) / 9).round()
            mask = sampling_keep_mask(x, top_p=0.4321, backend="triton")
            assert torch.equal(mask, sampling_keep_mask(x, top_p=0.4321))
            check_shard_by_shard(rng, backend="triton")
            words = random_words(17, width) * (noise(17, 1) > 0)
            words[:, :-1] = 0
            valid = rows_have_valid_token(words, 32 * width - 30, backend="triton")
            assert valid.tolist() == (words[:, -1] & 3 != 0).tolist()

    # A row that starts past 2**31 elements. The memory between the rows is never touched.
    far = torch.empty(2**31 + 4, dtype=torch.float16).as_strided((3, 4), (2**30, 1))
    far.copy_(torch.eye(3, 4))
    apply_token_bitmask_inplace(far, torch.tensor([[15], [15], [7]]).int(), backend="triton")
    assert far[:, 3].tolist() == [0, 0, -torch.inf]
    assert torch.equal(sampling_keep_mask(far, top_k=1, backend="triton"), far == 1)


def test_in_the_interpreter():
    run = subprocess.run(
        [sys.executable, "-c", f"from {__name__} import interpreted; interpreted()"],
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


@compiles
@pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")
@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(
    ("dtype", "width"),
    [
        ("bf16", 151_936),
        *(pytest.param(*v, marks=pytest.mark.slow) for v in [("fp32", 151_936), ("fp16", 100)]),
    ],
)
def test_the_kernels_compile(architecture, dtype, width):
    from triton.backends.compiler import GPUTarget
    from triton.compiler import ASTSource

    from maskcheck.fast._triton import WARPS, bitmask, keep_mask, tile

    rows, columns = tile(1, width, interpreted=False)
    types = {"logits": f"*{dtype}", "filters": "*fp32", "unit": "fp32", "mask": "*u1"}
    types |= {"words": "*i32", "indices": "*i64", "valid": "*u1"}
    for kernel, absent in [
        (keep_mask.keep_mask_kernel, {}),
        (bitmask.rows_valid_kernel, {}),
        (bitmask.forbid_kernel, {}),
        (bitmask.forbid_kernel, {"indices": None}),
    ]:
        fixed = {"ROWS": rows, "COLUMNS": columns, "column_stride": 1, **absent}
        signature = {
            n: "constexpr" if n in fixed else types.get(n, "i32") for n in kernel.arg_names
        }
        compiled = triton.compile(
            ASTSource(kernel, signature, fixed),
            target=GPUTarget(*ARCHITECTURES[architecture]),
            options={"num_warps": WARPS},
        )
        assert compiled.asm["hsaco" if architecture == "gfx942" else "cubin"]
        assert "tt.atomic" not in compiled.asm["ttir"]
