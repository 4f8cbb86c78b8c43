"""The keep mask as a fixed sequence of kernels, none of which the host waits for.

    block maxima -> plan -> [histogram -> choose a bucket] -> list -> cut -> write -> split the tie

The kernels here give a row to one program, and read only its maxima, histogram or list. Those that
read the logits are in `passes`.
"""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import torch
import triton
import triton.language as tl

from maskcheck.fast import _arguments, _mass, _passes
from maskcheck.fast._triton import launch_rows, launch_tiles, passes
from maskcheck.fast._triton.edits import NO_EDITS, Edits
from maskcheck.fast._triton.parameters import Parameters, read_parameters
from maskcheck.fast._triton.search import from_key, search, share_of, to_key
from maskcheck.fast._triton.tiles import (
    BUCKETS,
    BY_COUNT,
    BY_MASS,
    FIRST_BUCKET,
    FLOOR,
    GREEDY,
    LAST_BUCKET,
    LOWEST,
    MIN_P_FLOOR,
    PLAN,
    SCALE,
    SLOPE,
    TOP,
    TOP_K,
    TOP_P,
    WEIGHING,
    own_rows,
    weight_of,
)

CHUNK_LOGITS = 1 << 25
"""Each logit of a chunk has room in a list, so that no list can overflow."""
_GREEDY_BELOW = tl.constexpr(_arguments.GREEDY_BELOW)
_HALF_GAP_TO_POWER = tl.constexpr(_mass.HALF_GAP_TO_POWER)
_REACH, _SPREADS = tl.constexpr(_mass.REACH), tl.constexpr(_mass.SPREADS)


@triton.jit
def _extent(own, blocks, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """The highest and the lowest of a row's maxima, and how many are finite."""
    top = tl.full((ROWS, COLUMNS), float("-inf"), tl.float32)
    bottom, live = -top, tl.zeros((ROWS, COLUMNS), tl.int32)
    start = 0
    while start < blocks:
        block = start + tl.arange(0, COLUMNS)[None, :]
        x = tl.load(own + block, block < blocks, other=float("-inf"))
        top, bottom = tl.maximum(top, x), tl.where(block < blocks, tl.minimum(bottom, x), bottom)
        live += (x > float("-inf")).to(tl.int32)
        start += COLUMNS
    return (
        tl.max(top, 1, keep_dims=True),
        tl.min(bottom, 1, keep_dims=True),
        tl.sum(live, 1, keep_dims=True),
    )


@triton.jit
def _min_p_floor(top, temperature, min_p):
    """As `_mass.min_p_floor`."""
    log = tl.log(tl.where(min_p > 0, tl.minimum(min_p, 1.0), 1.0).to(tl.float64))
    exact = tl.maximum(top.to(tl.float64) + temperature * log, LOWEST)
    floor = exact.to(tl.float32)
    floor = from_key(to_key(floor) + (floor.to(tl.float64) < exact).to(tl.int32))
    return tl.where(min_p > 0, floor, LOWEST)


@triton.jit
def _parameter(table, row, per_row, place: tl.constexpr, shared):
    # The comparison is of vectors: Triton 3.9's interpreter cannot broadcast that of two scalars.
    in_table = (tl.zeros_like(row) + (per_row >> place & 1)) == 1
    return tl.load(table + 4 * row + place, in_table, other=shared)


@triton.jit(do_not_specialize=["rows", "blocks", "width", "per_row"])
def plan_kernel(
    rows, maxima, blocks, width, table, per_row,
    shared_temperature, shared_top_k, shared_top_p, shared_min_p, plans, lengths, needs,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """Values on the device were never checked, so each acts as the nearest valid one."""
    row = own_rows(rows, ROWS)
    temperature = _parameter(table, row, per_row, 0, shared_temperature)
    top_k = _parameter(table, row, per_row, 1, shared_top_k)
    top_p = _parameter(table, row, per_row, 2, shared_top_p)
    min_p = _parameter(table, row, per_row, 3, shared_min_p)
    top, bottom, live = _extent(maxima + row * blocks, blocks, ROWS, COLUMNS)
    filtered = (temperature >= _GREEDY_BELOW) & (live > 0)
    top = tl.maximum(top, LOWEST)
    temperature = tl.where(filtered, tl.minimum(temperature, -LOWEST), 1.0).to(tl.float64)
    top_k = tl.where(filtered & (top_k >= 1) & (top_k < width), tl.floor(top_k), 0.0)
    top_p = tl.where(filtered & (top_p < 1), tl.maximum(top_p, 0.0), 1.0)
    min_p = tl.where(filtered, min_p, 0.0)

    # At least k logits reach the k-th highest of the maxima, and seldom many more.
    none = tl.zeros((ROWS, 1), tl.int64)
    floor, _ = search(
        maxima + row * blocks, blocks, tl.full((ROWS, 1), LOWEST, tl.float32), top,
        (top_k > 0) & (top_k <= live), top_k, none, 0.0, 0.0, False, ROWS, COLUMNS,
    )  # fmt: skip
    weighing = tl.where(top_k > blocks, BY_COUNT, tl.where((top_k == 0) & (top_p < 1), BY_MASS, 0))
    # As `_cuts._scales`.
    reach = _REACH * tl.where(top_k > 0, 1.0, temperature)
    spread = _SPREADS * (top.to(tl.float64) - bottom.to(tl.float64))
    reach = tl.where(spread > 0, tl.minimum(reach, spread), reach)
    scale = BUCKETS / tl.minimum(tl.maximum(reach, 1e-30), 1e30)

    plan = plans + row * PLAN
    tl.store(plan + TOP, top)
    tl.store(plan + FLOOR, floor)
    tl.store(plan + SCALE, scale.to(tl.float32))
    to_power = tl.full((ROWS, 1), _HALF_GAP_TO_POWER, tl.float64)
    tl.store(plan + SLOPE, (to_power / temperature).to(tl.float32))
    tl.store(plan + WEIGHING, weighing.to(tl.float32))
    tl.store(plan + FIRST_BUCKET, tl.zeros((ROWS, 1), tl.float32))
    tl.store(plan + LAST_BUCKET, tl.where(top_k > 0, BUCKETS - 1.0, -1.0))
    tl.store(plan + TOP_K, top_k)
    tl.store(plan + TOP_P, top_p)
    tl.store(plan + MIN_P_FLOOR, _min_p_floor(top, temperature, min_p))
    tl.store(plan + GREEDY, tl.where(filtered, 0.0, 1.0))
    tl.store(lengths + row, none.to(tl.int32))
    tl.store(needs + row, none)


@triton.jit(do_not_specialize=["rows"])
def choose_kernel(rows, histogram, plans, needs, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Top-p lists the bucket of its cut. Top-k lists those above too, which top-p may weigh."""
    row = own_rows(rows, ROWS)
    plan = plans + row * PLAN
    weighing = tl.load(plan + WEIGHING)
    by_mass = weighing == BY_MASS
    weight = tl.load(histogram + row * BUCKETS + tl.arange(0, BUCKETS)[None, :])
    total = tl.sum(weight, 1, keep_dims=True)
    count = tl.minimum(total, tl.load(plan + TOP_K).to(tl.int64))
    need = tl.where(by_mass, share_of(total, tl.load(plan + TOP_P)), count)
    above = tl.cumsum(weight, 1) < need
    chosen = tl.sum(above.to(tl.float32), 1, keep_dims=True)
    tl.store(plan + FIRST_BUCKET, chosen, by_mass)
    tl.store(plan + LAST_BUCKET, chosen, weighing > 0)
    tl.store(needs + row, need - tl.sum(tl.where(above, weight, 0), 1, keep_dims=True), by_mass)


@triton.jit(do_not_specialize=["rows", "width"])
def cut_kernel(
    rows, lists, lengths, width, plans, needs, rounder, cuts, dropped,
    ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = own_rows(rows, ROWS)
    plan = plans + row * PLAN
    top, slope = tl.load(plan + TOP), tl.load(plan + SLOPE)
    top_k, top_p = tl.load(plan + TOP_K), tl.load(plan + TOP_P)
    listed, length, need = lists + row * width, tl.load(lengths + row), tl.load(needs + row)
    floor, _ = search(
        listed, length, tl.load(plan + FLOOR), top, top_k > 0, top_k, need, slope, rounder,
        False, ROWS, COLUMNS,
    )  # fmt: skip
    floor, spare = search(
        listed, length, floor, top, top_p < 1, top_p, need, slope, rounder, True, ROWS, COLUMNS
    )
    surplus = spare // tl.maximum(weight_of(floor, top, slope, rounder), 1)
    least = tl.load(plan + MIN_P_FLOOR)
    tl.store(cuts + row, tl.maximum(floor, least))
    tl.store(dropped + row, tl.where(floor >= least, surplus, 0).to(tl.int32))


def find_cuts(
    x: torch.Tensor, edits: Edits, maxima: torch.Tensor, parameters: Parameters
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Each row's plan, its lowest kept logit, and how many tokens that hold it are dropped."""
    rows, width = x.shape
    blocks, rounder = maxima.shape[1], _mass.rounder(width)
    plans, cuts = maxima.new_empty((rows, PLAN.value)), maxima.new_empty(rows)
    lengths, dropped = (x.new_empty(rows, dtype=torch.int32) for _ in range(2))
    needs, lists = x.new_empty(rows, dtype=torch.int64), maxima.new_empty((rows, width))

    given = (parameters.table, parameters.per_row, *parameters.shared)
    launch_rows(plan_kernel, x, blocks, maxima, blocks, width, *given, plans, lengths, needs)
    if parameters.may_need_histogram(blocks):
        histogram = needs.new_zeros((rows, _passes.BUCKETS))
        launch_tiles(passes.histogram_kernel, x, *edits, plans, rounder, histogram)
        launch_rows(choose_kernel, x, _passes.BUCKETS, histogram, plans, needs)
    launch_tiles(passes.list_kernel, x, *edits, plans, maxima, lists, lengths)
    launch_rows(cut_kernel, x, width, lists, lengths, width, plans, needs, rounder, cuts, dropped)
    return plans, cuts, dropped


def chunks(logits: torch.Tensor) -> list[slice]:
    rows, vocab = logits.shape
    step = max(1, CHUNK_LOGITS // max(vocab, _passes.BUCKETS))
    return [slice(start, start + step) for start in range(0, rows if vocab else 0, step)]


def keep_mask(logits: torch.Tensor, given: dict[str, _arguments.Parameter | None]) -> torch.Tensor:
    """`given` holds temperature, top_k, top_p and min_p, in that order."""
    parameters = read_parameters(given, logits)
    mask = logits.new_empty(logits.shape, dtype=torch.bool)
    for chunk in chunks(logits):
        x, maxima = passes.block_maxima(logits[chunk])
        _, cuts, dropped = find_cuts(x, NO_EDITS, maxima, parameters[chunk])
        split = dropped if parameters.may_have_top_p() else None
        passes.write_mask(x, cuts, split, maxima, mask[chunk])
    return mask
