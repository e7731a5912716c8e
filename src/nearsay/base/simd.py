"""Explicit vectors and raw loads for kernels.

A ``Lanes`` value is an LLVM vector: a fixed count of numbers that stay in registers. LLVM maps it
to the widest instructions of the CPU at hand (AVX-512, AVX2, NEON), so one kernel serves all.
Integer lanes wrap, as in C. Arrays are indexed as flat, C-ordered memory.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, signature: Any, args: Any, span: int) -> Any:
    """The address of ``args[0][args[1]]``, of which ``span`` elements will be touched."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    if span and context.enable_boundscheck:
        for edge in (index, builder.add(index, index.type(span - 1))):
            cgutils.do_boundscheck(context, builder, edge, array.nitems)
    return builder.gep(array.data, [index])


def _loader(result: Any, span: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(result)
        address = _address(context, builder, signature, args, span)
        return builder.load(builder.bitcast(address, kind.as_pointer()), align=1)

    return generate


def _storer(span: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, span)
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=1)

    return generate


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _suffix(lanes: Lanes) -> str:
    kind = "f" if isinstance(lanes.dtype, types.Float) else "i"
    return f"v{lanes.count}{kind}{lanes.dtype.bitwidth}"


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    """``value`` as ``lanes``: a scalar is copied to every lane."""
    if isinstance(given, Lanes):
        return value
    blank = context.get_value_type(lanes)(None)
    scalar = context.cast(builder, value, given, lanes.dtype)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), lanes.count)(None))


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """``array[index : index + count]`` as lanes. ``count`` is a constant."""
    lanes = Lanes(array.dtype, count.literal_value)
    return lanes(array, index, count), _loader(lanes, lanes.count)


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes to ``array[index:]``."""
    return types.void(array, index, Lanes(array.dtype, lanes.count)), _storer(lanes.count)


@intrinsic
def peek(_: Any, data: Any, index: Any) -> Any:
    """The eight bytes at ``data[index]``, as a little-endian uint64."""
    return types.uint64(data, index), _loader(types.uint64, 8)


@intrinsic
def poke(_: Any, data: Any, index: Any, value: Any) -> Any:
    """Write a uint64 to the eight bytes at ``data[index]``."""
    return types.void(data, index, types.uint64), _storer(8)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring ``array[index]`` into the cache. An index out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, args, 0), cgutils.voidptr_t)
        read, keep, data = map(ir.IntType(32), (0, 3, 1))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, keep, data)

    return types.void(array, index), generate


@intrinsic
def lowest_bit(_: Any, value: Any) -> Any:
    """The position of the lowest set bit of a non-zero uint64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.true_bit)

    return types.int64(types.uint64), generate


@intrinsic
def highest_bit(_: Any, value: Any) -> Any:
    """The position of the highest set bit of a non-zero uint64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.true_bit))

    return types.int64(types.uint64), generate


@intrinsic
def bit_count(_: Any, value: Any) -> Any:
    """How many bits of a uint64 are set."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic
def top_bits(_: Any, lanes: Any) -> Any:
    """The top bit of each of up to 64 integer lanes, as a uint64 with the first lane lowest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        negative = builder.icmp_signed("<", args[0], args[0].type(None))
        return builder.zext(builder.bitcast(negative, ir.IntType(lanes.count)), ir.IntType(64))

    return types.uint64(lanes), generate


@intrinsic(prefer_literal=True)
def zeros(_: Any, dtype: Any, count: Any) -> Any:
    lanes = Lanes(dtype.instance_type, count.literal_value)
    return lanes(dtype, count), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic
def convert(_: Any, lanes: Any, dtype: Any) -> Any:
    """Each lane as another number type. Floats go to integers by dropping the fraction."""
    old, new = lanes.dtype, dtype.instance_type
    result = Lanes(new, lanes.count)
    if isinstance(old, types.Float):
        operation = "fptosi"
    elif isinstance(new, types.Float):
        operation = "sitofp"
    elif new.bitwidth < old.bitwidth:
        operation = "trunc"
    else:
        operation = "sext" if old.signed else "zext"

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, operation)(args[0], context.get_value_type(result))

    return result(lanes, dtype), generate


@intrinsic
def view(_: Any, lanes: Any, dtype: Any) -> Any:
    """The same bits as lanes of another type."""
    new = dtype.instance_type
    result = Lanes(new, lanes.count * lanes.dtype.bitwidth // new.bitwidth)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(result))

    return result(lanes, dtype), generate


@intrinsic
def float_bits(_: Any, value: Any) -> Any:
    """The bits of a float32, as a uint32."""
    return types.uint32(types.float32), lambda _, builder, __, args: builder.bitcast(args[0], ir.IntType(32))


@intrinsic
def float_of(_: Any, bits: Any) -> Any:
    """The float32 that has the bits of a uint32."""
    return types.float32(types.uint32), lambda _, builder, __, args: builder.bitcast(args[0], ir.FloatType())


@intrinsic
def dot_pairs(_: Any, left: Any, right: Any) -> Any:
    """Products of int16 lanes, added in neighbouring pairs as int32: one instruction on x86."""
    result = Lanes(types.int32, left.count // 2)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, half = (ir.VectorType(ir.IntType(32), count) for count in (left.count, result.count))
        products = builder.mul(*(builder.sext(each, wide) for each in args))
        picks = (half(list(range(start, left.count, 2))) for start in (0, 1))
        return builder.add(*(builder.shuffle_vector(products, products, pick) for pick in picks))

    return result(left, right), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of integer lanes, in their own type."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.add.{_suffix(lanes)}"
        return _call(builder, name, args[0].type.element, args[0])

    return lanes.dtype(lanes), generate


@intrinsic
def multiply_add(_: Any, lanes: Any, factor: Any, addend: Any) -> Any:
    """``lanes * factor + addend`` on floats, fused where the CPU can. Not for tallies."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        spread = _spread(context, builder, args[1], factor, lanes)
        return _call(builder, f"llvm.fmuladd.{_suffix(lanes)}", spread.type, args[0], spread, args[2])

    return lanes(lanes, factor, addend), generate


def _define(symbol: Any, signed: str, unsigned: str, floating: str = "") -> None:
    """Give lanes an operator. The right side is lanes of the same type, or a scalar."""

    @type_callable(symbol)
    def infer(_: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            fits = isinstance(left, Lanes) and (right == left or isinstance(right, types.Number))
            return left if fits else None

        return result

    @lower_builtin(symbol, Lanes, Lanes)
    @lower_builtin(symbol, Lanes, types.Number)
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, right = signature.args
        is_float = isinstance(lanes.dtype, types.Float)
        name = floating if is_float else signed if lanes.dtype.signed else unsigned
        return getattr(builder, name)(args[0], _spread(context, builder, args[1], right, lanes))


_define(operator.add, "add", "add", "fadd")
_define(operator.sub, "sub", "sub", "fsub")
_define(operator.mul, "mul", "mul", "fmul")
_define(operator.and_, "and_", "and_")
_define(operator.or_, "or_", "or_")
_define(operator.lshift, "shl", "shl")
_define(operator.rshift, "ashr", "lshr")
