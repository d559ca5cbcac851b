"""The functions that give a key structure new masks, without the key."""

from ...abi.signatures import Role, Signature
from ...ir.nodes import RANDOM, U32, Access, Op, Relation
from ...ir.taint import SHARES, Crossing
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Program, Var

_DRAWN_TOGETHER = 32  # bytes: few calls of the generator, for little stack


def refresher(wipe: Signature) -> EntryPoint:
    """For the structure that `wipe` zeroes."""
    signature = Signature(
        f"refresh_{wipe.key_type}",
        (wipe.parameters[0]._replace(role=Role.REFRESHED),),
        "Gives *k new masks, and changes no result. It draws half as many random bytes as *k has. "
        "No other call may use *k meanwhile.",
        backward=wipe.backward,
        is_companion=True,
    )
    return EntryPoint(signature, _refresh)


def _refresh(program: Program, engine: Engine) -> None:
    """Each random word goes into a word of both shares, and is then zeroed.

    No value says what may follow it, so the back end clears between any two.
    """
    builder, apart = program.builder, engine.key_layout.size
    fresh = program.buffer("fresh", min(apart, _DRAWN_TOGETHER), in_clear=True)
    cursor, left = Var(program.keys.node), program.var(apart)
    accesses = [Access(U32.size, native=True, taint=taint) for taint in SHARES]
    with program.repeat_while((left, Relation.NE, 0), cursor, left):
        at = program.smaller(left, fresh.buffer.size)
        program.subtract(left, at)
        program.call(RANDOM, fresh, at)
        with program.repeat_while((at, Relation.NE, 0), cursor, at):
            program.subtract(at, U32.size)
            mask = builder.load(U32, fresh, at.node, accesses[0])
            for offset, access in zip((apart, 0), accesses, strict=True):
                place = cursor.node, program.node(offset)
                word = builder.binary(Op.XOR, builder.load(U32, *place, access), mask)
                if word.taint != access.taint:
                    word = builder.make(Op.OPAQUE, U32, (word,), Crossing.SECOND_SHARE)
                builder.store(*place, word, access)
            program.store(fresh, at, program.node(0, U32), native=True)
            program.add(cursor, U32.size)
