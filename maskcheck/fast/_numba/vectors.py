"""Operations on many logits at once, for which the compiler finds no good code by itself.

They are written on LLVM's own vectors, which it maps to those of any CPU.
"""

# Numba's intrinsics take types and return code, which annotations cannot describe.
# mypy: disable-error-code="no-untyped-def, untyped-decorator, no-untyped-call"

import math

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from maskcheck.fast._mass import EXP2

BLOCK = 128
"""The logits that `block_maximum` reads."""
SCAN = 64
"""The logits that `flags_between` reads."""
WORD = 32
"""The logits that `copy_allowed` reads, which one word of a bitmask covers."""
WEIGHED = 32
"""The logits that `weigh_together` reads."""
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


def _constant(value, lanes):
    return ir.Constant(_vector(lanes), [value] * lanes)


def _between(builder, logits, low, high):
    lanes = logits.type.count
    from_low = builder.fcmp_ordered(">=", logits, _repeated(builder, low, lanes))
    return builder.and_(
        from_low, builder.fcmp_ordered("<=", logits, _repeated(builder, high, lanes))
    )


def _higher(builder, new, old):
    """`old` where `new` is NaN."""
    return builder.select(builder.fcmp_ordered(">", new, old), new, old)


@intrinsic
def block_maximum(_, x, start):
    """The highest of `BLOCK` logits, passing over NaN. It is -inf if all are NaN."""

    def generate(context, builder, signature, arguments):
        x, start = arguments
        lanes = _CHAINS * _LANES
        highest = _constant(-math.inf, lanes)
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
        flags = _between(builder, _load(builder, x, start, SCAN), low, high)
        return builder.bitcast(flags, ir.IntType(SCAN))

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
        logits = builder.select(allowed, _load(builder, x, start, WORD), _constant(-math.inf, WORD))
        builder.store(logits, _address(builder, out, start, WORD), align=4)
        return context.get_dummy_value()

    return types.none(_FLOATS, _FLOATS, types.int64, types.int32), generate


def _weights(builder, logits, measure):
    """`_mass.weights`, operation for operation, before its rounding down to an integer."""
    lanes, add, subtract, multiply = logits.type.count, builder.fadd, builder.fsub, builder.fmul
    top, slope, rounder = (
        _repeated(builder, builder.extract_value(measure, field), lanes) for field in range(3)
    )
    half = _constant(0.5, lanes)
    power = multiply(subtract(multiply(logits, half), multiply(top, half)), slope)
    power = _higher(builder, power, _constant(-64.0, lanes))
    exponent = add(power, rounder)
    fraction = subtract(power, subtract(exponent, rounder))
    value = _constant(EXP2[0], lanes)
    for coefficient in EXP2[1:]:
        value = add(multiply(value, fraction), _constant(coefficient, lanes))
    integers = ir.VectorType(ir.IntType(32), lanes)
    scale = builder.shl(builder.bitcast(exponent, integers), ir.Constant(integers, [23] * lanes))
    return builder.bitcast(builder.add(builder.bitcast(value, integers), scale), logits.type)


@intrinsic
def weight(_, logit, measure):
    """That of one logit, for a `Measure`."""

    def generate(context, builder, signature, arguments):
        logit, measure = arguments
        weights = _weights(builder, _repeated(builder, logit, 1), measure)
        return builder.extract_element(weights, ir.IntType(32)(0))

    return types.float32(types.float32, measure), generate


@intrinsic
def weigh_together(_, x, start, low, measure, out, at):
    """Writes the weights of `WEIGHED` logits to `out[at:]`, with 0 for those outside [low, top].

    A weight is a long chain of operations. Several vectors at once keep the CPU busy meanwhile.
    """

    def generate(context, builder, signature, arguments):
        x, start, low, measure, out, at = arguments
        logits = _load(builder, x, start, WEIGHED)
        counts = _between(builder, logits, low, builder.extract_value(measure, 0))
        weights = builder.select(
            counts, _weights(builder, logits, measure), _constant(0.0, WEIGHED)
        )
        builder.store(weights, _address(builder, out, at, WEIGHED), align=4)
        return context.get_dummy_value()

    return types.none(_FLOATS, types.int64, types.float32, measure, _FLOATS, types.int64), generate
