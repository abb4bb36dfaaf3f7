"""The generator in compiled code. A stream is a bare pointer to its four words of state.

A bare pointer needs no reference counting, and once calls are inlined LLVM keeps the state in
registers.
"""

from typing import Any

from llvmlite import ir
from numba import types, uint64
from numba.core import cgutils
from numba.extending import models, overload_method, register_model

from oddsmith.jit import INLINE, intrinsic, registered
from oddsmith.random.streams import GOLDEN, MIXERS

WORD = ir.IntType(64)


class StreamType(types.Type):  # type: ignore[misc]
    """Numba's type for a stream, which has the methods `word` and `below` in compiled code."""

    def __init__(self) -> None:
        super().__init__("Stream")


@register_model(StreamType)
class _StreamModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, WORD.as_pointer())


STREAM = StreamType()


def emit_seeding(builder: Any, state: Any, key: list[Any], trial: Any) -> None:
    """Set the words at `state` to the start of a trial's stream."""
    offset = builder.mul(trial, WORD(GOLDEN))
    for index, key_word in enumerate(key):
        word = emit_mix(builder, builder.add(key_word, offset))
        builder.store(word, builder.gep(state, [WORD(index)]))


def emit_mix(builder: Any, word: Any) -> Any:
    """SplitMix64's finaliser."""
    for shift, mixer in zip((30, 27), MIXERS, strict=True):
        word = builder.mul(builder.xor(word, builder.lshr(word, WORD(shift))), WORD(mixer))
    return builder.xor(word, builder.lshr(word, WORD(31)))


def emit_word(builder: Any, state: Any) -> Any:
    """Advance the stream at `state`, and give its next word."""

    def rotate(word: Any, bits: int) -> Any:
        return builder.or_(builder.shl(word, WORD(bits)), builder.lshr(word, WORD(64 - bits)))

    slots = [builder.gep(state, [WORD(index)]) for index in range(4)]
    a, b, c, d = (builder.load(slot) for slot in slots)
    result = builder.add(rotate(builder.add(a, d), 23), a)
    c, d = builder.xor(c, a), builder.xor(d, b)
    shifted = builder.shl(b, WORD(17))
    following = builder.xor(a, d), builder.xor(b, c), builder.xor(c, shifted), rotate(d, 45)
    for word, slot in zip(following, slots, strict=True):
        builder.store(word, slot)
    return result


def emit_wide_product(builder: Any, a: Any, b: Any) -> tuple[Any, Any]:
    """The high and low words of an unsigned product."""
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(a, wide), builder.zext(b, wide))
    return builder.trunc(builder.lshr(product, wide(64)), WORD), builder.trunc(product, WORD)


def emit_below(builder: Any, state: Any, n: Any) -> Any:
    """A fair integer in 0..n-1, exactly as `Stream.below` draws it."""
    high, low = emit_wide_product(builder, emit_word(builder, state), n)
    first = builder.block
    doubt, again, done = (builder.append_basic_block() for _ in range(3))
    # The first attempt is outside the loop, so that LLVM can drop a last draw's unused state.
    builder.cbranch(builder.icmp_unsigned("<", low, n), doubt, done).set_weights([1, 10**6])
    builder.position_at_end(doubt)
    least = builder.urem(builder.neg(n), n)
    builder.cbranch(builder.icmp_unsigned("<", low, least), again, done).set_weights([1, 10**6])
    builder.position_at_end(again)
    other, low = emit_wide_product(builder, emit_word(builder, state), n)
    builder.cbranch(builder.icmp_unsigned("<", low, least), again, done).set_weights([1, 10**6])
    builder.position_at_end(done)
    drawn = builder.phi(WORD)
    for word, block in ((high, first), (high, doubt), (other, again)):
        drawn.add_incoming(word, block)
    return drawn


@intrinsic
def open_stream(_: Any, key: Any, trial: Any) -> Any:
    """A stream on the caller's stack, from a tuple of four key words and a trial number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        state = cgutils.alloca_once(builder, WORD, size=4)
        emit_seeding(builder, state, cgutils.unpack_tuple(builder, values[0]), values[1])
        return state

    return STREAM(key, types.int64), emit


@intrinsic
def stream_at(_: Any, state: Any) -> Any:
    """A stream whose state is the first four words of an array, which must outlive it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(state)(context, builder, values[0]).data

    return STREAM(state), emit


@intrinsic
def seed_stream(_: Any, stream: Any, key: Any, trial: Any) -> Any:
    """Reset a stream to the start of a trial, from a tuple of four key words."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        emit_seeding(builder, values[0], cgutils.unpack_tuple(builder, values[1]), values[2])
        return context.get_dummy_value()

    return types.none(stream, key, types.int64), emit


@intrinsic
def stack_word(_: Any) -> Any:
    """The address of a word on the caller's stack."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)

    return types.int64(), emit


@intrinsic
def pointer_to(_: Any, address: Any) -> Any:
    """An integer address as a pointer to int64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], WORD.as_pointer())

    return types.CPointer(types.int64)(types.int64), emit


@intrinsic
def wide_product(_: Any, a: Any, b: Any) -> Any:
    """The high and low words of the product of two uint64."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        halves = emit_wide_product(builder, *values)
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(uint64, 2)(uint64, uint64), emit


@intrinsic
def _word(_: Any, stream: Any) -> Any:
    return uint64(stream), lambda context, builder, signature, values: emit_word(builder, *values)


@registered(overload_method(StreamType, "word", jit_options=INLINE))
def _word_method(stream):  # type: ignore[no-untyped-def]
    return lambda stream: _word(stream)


@intrinsic
def _below(_: Any, stream: Any, n: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_below(builder, *values)

    return uint64(stream, uint64), emit


@registered(overload_method(StreamType, "below", jit_options=INLINE))
def _below_method(stream, n):  # type: ignore[no-untyped-def]
    return lambda stream, n: _below(stream, n)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching an element of a contiguous array into the cache."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(each) for each in (0, 3, 1)]  # for reading, high locality, data
        shape = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *hints)])
        builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"),
            [address, *hints],
        )
        return context.get_dummy_value()

    return types.none(array, uint64), emit
