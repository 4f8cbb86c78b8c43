"""Draws a token from the logits that reach a row's cut, and writes no mask.

    block maxima -> the keep mask's cut -> weigh each block -> pick a block, and a token in it

The weights are integers, and are summed in the order of the token ids.
"""

# Triton reads annotations on a kernel as its own types.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import torch
import triton
import triton.language as tl

from maskcheck.fast import _arguments, _draw, _mass
from maskcheck.fast._triton import launch_rows, launch_tiles, passes
from maskcheck.fast._triton.coins import NO_TOKEN, point_of, toss
from maskcheck.fast._triton.edits import NO_EDITS, Edits, load_edited
from maskcheck.fast._triton.keep_mask import chunks, find_cuts
from maskcheck.fast._triton.parameters import Parameters, read_parameters
from maskcheck.fast._triton.tiles import (
    BLOCK,
    GREEDY,
    PLAN,
    SLOPE,
    TOP,
    load_maxima,
    locate,
    locate_blocks,
    own_rows,
    per_column,
    sum_by_block,
    tile_kernel,
    weight_of,
)


@triton.jit
def _lowest_drawn(plan, cut):
    """A greedy row keeps every token, and draws only among those at its top."""
    return tl.where(tl.load(plan + GREEDY) > 0, tl.load(plan + TOP), cut)


@tile_kernel
def weigh_kernel(
    logits, row_stride, column_stride, rows, width, marks, replacements, plans, cuts, maxima,
    rounder, masses, ties, ROWS: tl.constexpr, COLUMNS: tl.constexpr, ALIGN: tl.constexpr,
):  # fmt: skip
    """For each block, the weight above the cut, and how many tokens are at the cut."""
    row, tile, _, address, inside = locate(
        logits, row_stride, column_stride, rows, width, ROWS, COLUMNS, ALIGN
    )
    plan = plans + tl.minimum(row, rows - 1) * PLAN
    cut = _lowest_drawn(plan, tl.load(cuts + tl.minimum(row, rows - 1)))
    worth_reading = load_maxima(maxima, row, tile, rows, width, COLUMNS) >= cut
    inside &= per_column(worth_reading, ROWS, COLUMNS)
    x = load_edited(address, inside, marks, replacements, row, rows, tile * COLUMNS, width)
    weight = weight_of(x, tl.load(plan + TOP), tl.load(plan + SLOPE), rounder)
    own, exists = locate_blocks(masses, row, tile, rows, width, COLUMNS)
    tl.store(own, sum_by_block(tl.where(x > cut, weight, 0), ROWS, COLUMNS), exists)
    own, exists = locate_blocks(ties, row, tile, rows, width, COLUMNS)
    tl.store(own, sum_by_block((x == cut).to(tl.int32), ROWS, COLUMNS), exists)


@triton.jit
def _load_blocks(masses, ties, block, blocks):
    mass = tl.load(masses + block, block < blocks, other=0)
    if ties is None:
        tied = tl.zeros_like(mass)
    else:
        tied = tl.load(ties + block, block < blocks, other=0).to(tl.int64)
    return mass, tied


@triton.jit
def find_block(
    masses, ties, tie_weight, dropped, blocks, coin, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    """The block in which a coin falls, how far into its weight, and its ties that are dropped.

    A block weighs its mass and its ties, but a row's first `dropped` ties weigh nothing. A row
    with no weight gets the block past its last.
    """
    none = tl.zeros((ROWS, 1), tl.int64)
    all_mass, all_ties = none, none
    start = 0
    while start < blocks:
        mass, tied = _load_blocks(masses, ties, start + tl.arange(0, COLUMNS)[None, :], blocks)
        all_mass += tl.sum(mass, 1, keep_dims=True)
        all_ties += tl.sum(tied, 1, keep_dims=True)
        start += COLUMNS
    point = point_of(coin, all_mass + tl.maximum(all_ties - dropped, 0) * tie_weight)

    mass_read, ties_read = none, none
    blocks_behind, mass_behind, ties_behind = none, none, none
    start = 0
    while start < blocks:
        block = start + tl.arange(0, COLUMNS)[None, :]
        mass, tied = _load_blocks(masses, ties, block, blocks)
        ties_kept = tl.maximum(ties_read + tl.cumsum(tied, 1) - dropped, 0)
        running = mass_read + tl.cumsum(mass, 1) + ties_kept * tie_weight
        behind = (running <= point) & (block < blocks)
        blocks_behind += tl.sum(behind.to(tl.int64), 1, keep_dims=True)
        mass_behind += tl.sum(tl.where(behind, mass, 0), 1, keep_dims=True)
        ties_behind += tl.sum(tl.where(behind, tied, 0), 1, keep_dims=True)
        mass_read += tl.sum(mass, 1, keep_dims=True)
        ties_read += tl.sum(tied, 1, keep_dims=True)
        start += COLUMNS
    weight_behind = mass_behind + tl.maximum(ties_behind - dropped, 0) * tie_weight
    return blocks_behind, point - weight_behind, dropped - ties_behind


@triton.jit
def find_token(block, blocks, weights, point):
    """The token of a block at which the running sum of its weights passes the point."""
    behind = tl.sum((tl.cumsum(weights, 1) <= point).to(tl.int64), 1, keep_dims=True)
    return tl.where(block < blocks, block * BLOCK + behind, NO_TOKEN)


@triton.jit(do_not_specialize=["rows", "row_stride", "column_stride", "width", "coins", "tokens"])
def pick_kernel(
    rows, logits, row_stride, column_stride, width, marks, replacements, plans, cuts, dropped,
    rounder, masses, ties, coins, tokens, ROWS: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    row = own_rows(rows, ROWS)
    plan, blocks = plans + row * PLAN, tl.cdiv(width, BLOCK)
    top, slope = tl.load(plan + TOP), tl.load(plan + SLOPE)
    cut = _lowest_drawn(plan, tl.load(cuts + row))
    # The lowest coin gives a greedy row the first of its maxima.
    coin = tl.where(tl.load(plan + GREEDY) > 0, 0, tl.load(coins + row))
    block, point, dropped_here = find_block(
        masses + row * blocks, ties + row * blocks, weight_of(cut, top, slope, rounder),
        tl.load(dropped + row), blocks, coin, ROWS, COLUMNS,
    )  # fmt: skip

    column = block * BLOCK + tl.arange(0, BLOCK)[None, :]
    address = logits + row * row_stride + column * column_stride
    x = load_edited(address, column < width, marks, replacements, row, rows, block * BLOCK, width)
    kept_tie = (x == cut) & (tl.cumsum((x == cut).to(tl.int32), 1) > dropped_here)
    weights = tl.where((x > cut) | kept_tie, weight_of(x, top, slope, rounder), 0)
    tl.store(tokens + row, find_token(block, blocks, weights, point))


def draw(
    x: torch.Tensor,
    edits: Edits,
    parameters: Parameters,
    coins: torch.Tensor,
    tokens: torch.Tensor,
) -> None:
    """Writes a token for each row of one chunk."""
    width, rounder = x.shape[1], _mass.rounder(x.shape[1])
    _, maxima = passes.block_maxima(x, edits)
    plans, cuts, dropped = find_cuts(x, edits, maxima, parameters)
    masses = torch.empty_like(maxima, dtype=torch.int64)
    ties = torch.empty_like(maxima, dtype=torch.int32)
    launch_tiles(weigh_kernel, x, *edits, plans, cuts, maxima, rounder, masses, ties)
    weighed = (*edits, plans, cuts, dropped, rounder, masses, ties)
    launch_rows(pick_kernel, x, maxima.shape[1], x, *x.stride(), width, *weighed, coins, tokens)


def sample_tokens(
    logits: torch.Tensor,
    given: dict[str, _arguments.Parameter | None],
    seeds: _draw.Integers | None,
    positions: _draw.Integers | None,
    generator: torch.Generator | None,
) -> torch.Tensor:
    """`given` holds temperature, top_k, top_p and min_p, in that order."""
    parameters = read_parameters(given, logits)
    coins = toss(logits, 0, _draw.Stream.SAMPLE, seeds, positions, generator)
    tokens = logits.new_full((len(logits),), _draw.NO_TOKEN, dtype=torch.int64)
    for chunk in chunks(logits):
        draw(logits[chunk], NO_EDITS, parameters[chunk], coins[chunk], tokens[chunk])
    return tokens
