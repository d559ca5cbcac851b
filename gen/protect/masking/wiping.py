"""Zeroes the buffers of a masked function before it returns."""

from ...ir.builder import Builder
from ...ir.nodes import U32, Access, Condition, Op, Relation, operands
from ...ir.taint import PUBLIC

_WIPED_TOGETHER = 8  # words in a trip, so that the loop costs little beside its stores


def wipe_buffers(builder: Builder) -> None:
    """Zero each buffer of shares that the function has used so far. They must be whole words."""
    zero, access = builder.const(U32, 0), Access(U32.size, native=True, taint=PUBLIC)
    used = operands(builder.finish().body)
    buffers = (arg for arg in used if arg.op is Op.BUFFER and not arg.buffer.in_clear)
    for start in dict.fromkeys(buffers):
        stride = U32.size * _WIPED_TOGETHER
        looped = start.buffer.size // stride * stride
        if looped:
            region = builder.open([zero])
            (index,) = region.params
            place = builder.binary(Op.ADD, start, index)
            for at in range(0, stride, U32.size):
                builder.store(place, builder.const(U32, at), zero, access)
            again = Condition(index, Relation.NE, builder.const(U32, looped))
            builder.close(region, [builder.binary(Op.ADD, index, stride)], again=again)
        for at in range(looped, start.buffer.size, U32.size):
            builder.store(start, builder.const(U32, at), zero, access)
