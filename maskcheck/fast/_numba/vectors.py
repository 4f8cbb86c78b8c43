"""Operations on many logits at once, for which the compiler finds no good code by itself.

They are written on LLVM's own vectors, which it maps to those of any CPU.
"""

# Numba's intrinsics take types and return code, which annotations cannot describe.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import math

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BLOCK = 128
"""The logits that `block_maximum` reads."""
SCAN = 64
"""The logits that `flags_between` reads."""
WORD = 32
"""The logits that `copy_allowed` reads, which one word of a bitmask covers."""
_LANES = 8
_CHAINS = 4
"""A maximum is taken in this many parts, so that no step waits for the one before."""

_FLOATS = types.CPointer(types.float32)


def _vector(lanes):
    return ir.VectorType(ir.FloatType(), lanes)


def _address(builder, x, start, lanes):
    return builder.bitcast(builder.gep(x, [start]), _vector(lanes).as_pointer())


def _load(builder, x, start, lanes):
    return builder.load(_address(builder, x, start, lanes), align=4)


def _shuffled(builder, vector, places):
    places = list(places)
    order = ir.Constant(ir.VectorType(ir.IntType(32), len(places)), places)
    return builder.shuffle_vector(vector, vector, order)


def _repeated(builder, value, lanes):
    single = ir.Constant(ir.VectorType(value.type, 1), None)
    return _shuffled(builder, builder.insert_element(single, value, ir.IntType(32)(0)), [0] * lanes)


def _minus_infinities(lanes):
    return ir.Constant(_vector(lanes), [-math.inf] * lanes)


def _higher(builder, new, old):
    """`old` where `new` is NaN."""
    return builder.select(builder.fcmp_ordered(">", new, old), new, old)


@intrinsic
def block_maximum(_, x, start):
    """The highest of `BLOCK` logits, passing over NaN. It is -inf if all are NaN."""

    def generate(context, builder, signature, arguments):
        x, start = arguments
        lanes = _CHAINS * _LANES
        highest = _minus_infinities(lanes)
        for offset in range(0, BLOCK, lanes):
            part = _load(builder, x, builder.add(start, start.type(offset)), lanes)
            highest = _higher(builder, part, highest)
        while lanes := lanes // 2:
            halves = range(lanes), range(lanes, 2 * lanes)
            highest = _higher(builder, *(_shuffled(builder, highest, half) for half in halves))
        return builder.extract_element(highest, ir.IntType(32)(0))

    return types.float32(_FLOATS, types.int64), generate


@intrinsic
def flags_between(_, x, start, low, high):
    """A bit for each of `SCAN` logits, from the lowest bit up. It is set for one in [low, high]."""

    def generate(context, builder, signature, arguments):
        x, start, low, high = arguments
        logits = _load(builder, x, start, SCAN)
        from_low = builder.fcmp_ordered(">=", logits, _repeated(builder, low, SCAN))
        to_high = builder.fcmp_ordered("<=", logits, _repeated(builder, high, SCAN))
        return builder.bitcast(builder.and_(from_low, to_high), ir.IntType(SCAN))

    return types.int64(_FLOATS, types.int64, types.float32, types.float32), generate


@intrinsic
def lowest_flag(_, flags):
    """The place of the lowest bit that is set."""

    def generate(context, builder, signature, arguments):
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@intrinsic
def copy_allowed(_, x, out, start, word):
    """Copies `WORD` logits, with -inf for each whose bit in `word` is 0. `out` may be `x`."""

    def generate(context, builder, signature, arguments):
        x, out, start, word = arguments
        allowed = builder.bitcast(word, ir.VectorType(ir.IntType(1), WORD))
        logits = builder.select(allowed, _load(builder, x, start, WORD), _minus_infinities(WORD))
        builder.store(logits, _address(builder, out, start, WORD), align=4)
        return context.get_dummy_value()

    return types.none(_FLOATS, _FLOATS, types.int64, types.int32), generate
