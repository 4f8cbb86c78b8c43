"""vLLM's sampling filters, bitmask kernel and compilation config."""

from __future__ import annotations

import copy
import functools
from typing import TYPE_CHECKING, Any

from maskcheck.engines.vllm import routes
from maskcheck.engines.vllm.on_cpu import CPU_ENV, knows_no_platform
from maskcheck.kit import Adapter, Fault, Target
from maskcheck.kit.adapting import (
    INTERPRETER_PATCHED,
    patch_interpreter,
    per_row,
    top_k_per_row,
)
from maskcheck.oracle.determinism import BENCHMARK, COMBO, SECTION, section, sets_combo_key

if TYPE_CHECKING:
    from torch import Tensor


def _top_k_top_p(apply: Target) -> Target:
    def keep_mask(logits: Tensor, *, top_k: Any = None, top_p: Any = None) -> Any:
        # As vLLM's sampler does, pass None for a filter that no row uses.
        k, p = top_k_per_row(top_k, logits), per_row(top_p, logits, 1.0)
        uses_k, uses_p = bool((k != logits.shape[1]).any()), bool((p != 1).any())
        return apply(logits, k if uses_k else None, p if uses_p else None)

    return keep_mask


def _sort() -> Target:
    from vllm.v1.sample.ops.topk_topp_sampler import apply_top_k_top_p_pytorch

    return _top_k_top_p(apply_top_k_top_p_pytorch)


@functools.cache
def _triton_module() -> Any:
    import triton
    from vllm.v1.sample.ops import topk_topp_triton as module

    patch_interpreter()
    if knows_no_platform():
        module.num_compute_units = lambda device: 2
    if triton.knobs.runtime.interpret and not routes.is_cooperative(module):
        # 0.29 picks tiles of 256 on a CPU, which is not what a GPU runs, and 30 times slower.
        tiles = {"BLOCK_SIZE": lambda _: 8192, "BLOCK_SIZE_TRUNC": lambda _: 4096}
        module._topk_topp_kernel = triton.heuristics(tiles)(module._topk_topp_kernel)
    return module


def _triton() -> Target:
    module = _triton_module()
    route = routes.cooperative if routes.is_cooperative(module) else routes.one_kernel
    return _top_k_top_p(route(module))


def _triton_as_on_cuda() -> Target:
    return _top_k_top_p(routes.as_on_cuda(_triton_module()))


def _triton_split() -> Target:
    """From 0.30 to 0.35, what a GPU runs for top-p alone, on up to 64 rows."""
    module = _triton_module()
    apply, most_rows = module._apply_topp_split, module._SPLIT_MAX_BATCH

    def keep_mask(logits: Tensor, *, top_p: Any = None) -> None:
        p, units = per_row(top_p, logits, 1.0), module.num_compute_units(logits.device.index)
        for start in range(0, len(logits), most_rows):
            rows = slice(start, start + most_rows)
            apply(logits[rows], None, p[rows], float("-inf"), units)

    return keep_mask


def _row_numbers(logits: Tensor, extra: int = 0) -> Tensor:
    import torch

    return torch.arange(len(logits) + extra, dtype=torch.int32, device=logits.device)


def _min_p() -> Target:
    from vllm.v1.worker.gpu.sample.min_p import apply_min_p

    def keep_mask(logits: Tensor, *, min_p: Any = None) -> None:
        apply_min_p(logits, _row_numbers(logits), per_row(min_p, logits, 0.0))

    return keep_mask


def _sampler() -> Target:
    """The steps of the sampler's `apply_sampling_params`, in its order."""
    from vllm.v1.worker.gpu.sample.gumbel import apply_temperature

    truncate, apply_min_p = _triton(), _min_p()

    def keep_mask(
        logits: Tensor,
        *,
        temperature: Any = None,
        top_k: Any = None,
        top_p: Any = None,
        min_p: Any = None,
    ) -> Any:
        logits = logits.float()
        apply_temperature(logits, _row_numbers(logits), per_row(temperature, logits, 1.0))
        apply_min_p(logits, min_p=min_p)
        return truncate(logits, top_k=top_k, top_p=top_p)

    return keep_mask


def _bitmask() -> Target:
    from vllm.v1.worker.gpu.structured_outputs import _apply_grammar_bitmask_kernel as kernel

    patch_interpreter()

    def apply(logits: Tensor, bitmask: Tensor, *, indices: list[int] | None = None) -> None:
        # The kernel takes one packed mask row for each guided request, here of one position each.
        rows = _row_numbers(logits)
        rows = rows if indices is None else rows[indices]
        packed, vocab = bitmask[rows].contiguous(), min(logits.shape[1], 32 * bitmask.shape[1])
        launch = functools.partial(kernel[len(rows), -(-vocab // 8192)], BLOCK_SIZE=8192)
        where, masks = (logits, logits.stride(0), rows), (packed, packed.shape[1], vocab)
        if "MASK_STRIDE" in kernel.arg_names:
            launch(*where, _row_numbers(logits, 1), *masks, MASK_STRIDE=1)
        else:  # 0.24 is given the rows themselves, and not their requests.
            launch(*where, *masks)

    return apply


def _compilation_config() -> Target:
    from unittest import mock

    from torch._inductor import config as inductor
    from vllm.config import CompilationConfig
    from vllm.platforms import current_platform

    def defaults(compilation_config: dict[str, Any]) -> dict[str, Any]:
        with (
            inductor.patch(deterministic=True),
            mock.patch.object(current_platform, "is_cpu", return_value=False),
        ):
            built = CompilationConfig(**copy.deepcopy(compilation_config))
        return compilation_config | {SECTION: built.inductor_compile_config}

    return defaults


def _benchmarks_by_default(case: Any, outcome: Any, fault: Fault) -> bool:
    if outcome is None or sets_combo_key(section(case.config)):
        return False
    return all(section(outcome.merged).get(key) is True for key in (COMBO, BENCHMARK))


SYMPTOMS = {"vllm-benchmarks-by-default": _benchmarks_by_default}

_TIES_SPLIT = {
    "top-k-ties": "split",
    "top-p-ties": "split",
    "greedy": "filtered",
    "temperature": "first",
}
_KERNEL = {"dtype": "float32", "params": "per-row", "top-k": "in-range"}
_FEW_SIZES = {"vocab-sizes": "few"}
_HAS_SPLIT = {"vllm": ">=0.30,<0.36"}
_ONE_KERNEL = (
    INTERPRETER_PATCHED,
    "a GPU's tile sizes, which 0.29 would otherwise shrink on a CPU",
    "before 0.36, each row takes the one kernel; vllm-triton-cuda is routed as on CUDA",
    "from 0.36, the logits claim to be CUDA's, and one program does the work of the whole grid",
)

_vllm = functools.partial(Adapter, cpu_env=CPU_ENV)
_kernel = functools.partial(
    _vllm,
    contract="keep-mask",
    conventions=_TIES_SPLIT | {"order": "sequential"},
    # Before 0.36, the top-k/top-p kernels are compiled anew for each vocabulary size.
    domain=_KERNEL | _FEW_SIZES,
    cpu_domain={"vocab-sizes": "any"},
    triton=True,
)

ADAPTERS = (
    _vllm(
        "vllm-sort",
        "keep-mask",
        _sort,
        conventions=_TIES_SPLIT | {"order": "sequential", "top-k-ties": "all"},
        domain=_KERNEL,
    ),
    _kernel("vllm-triton", load=_triton, cpu_substitutions=_ONE_KERNEL, effort=0.15),
    _kernel(
        "vllm-triton-cuda",
        load=_triton_as_on_cuda,
        needs=_HAS_SPLIT,
        cpu_substitutions=(INTERPRETER_PATCHED, "the logits and the platform claim to be CUDA's"),
        effort=0.03,
    ),
    _kernel(
        "vllm-triton-split",
        load=_triton_split,
        needs=_HAS_SPLIT,
        cpu_substitutions=(INTERPRETER_PATCHED, "it is called directly, as only a GPU reaches it"),
        effort=0.03,
    ),
    _kernel("vllm-min-p", load=_min_p, domain=_KERNEL, effort=0.2),
    _kernel(
        "vllm",
        load=_sampler,
        conventions=_TIES_SPLIT | {"order": "min-p-first"},
        domain=_KERNEL | _FEW_SIZES | {"dtype": "all"},
        cpu_substitutions=_ONE_KERNEL,
        effort=0.05,
    ),
    _vllm(
        "vllm",
        "bitmask-apply",
        _bitmask,
        conventions={"uncovered": "kept"},
        triton=True,
        effort=0.3,
        cpu_substitutions=(INTERPRETER_PATCHED,),
    ),
    _vllm(
        "vllm",
        "determinism-config",
        _compilation_config,
        conventions={"override": "followed"},
        devices=("cpu",),
        cpu_substitutions=("the platform denies being a CPU, for which vLLM sets no combo keys",),
    ),
)
