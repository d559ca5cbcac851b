"""Masking as a protection: it sets keys in shares, marks what handles a plain secret, and wipes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...abi.signatures import Parameter, Role, Signature, local
from ...backend.secrecy import Secrecy
from ...ir.nodes import BYTE, RANDOM, U32, Access, Mark, Node, Op, Relation, nodes
from ...ir.taint import ANY_SHARE, SECRET, SHARES, Taint
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Definition, Program, Setting, Var, whole_words
from ...program.protection import Protection
from ...program.routines import LocalRoutines
from .shares import TwoShares

_FORGET = local("forget", "Zeroes words.", "work", "#length")
_MASK_KEY = local("mask_key", "XORs a key with its mask.", "out", "key", "mask")
_MASK_SHARE = local("mask_share", "XORs one share of a key with a mask.", "out", "share", "mask")
_MODEL = (
    " That is a result for single samples in a simulated model; nothing was measured on silicon. "
    "The key structure holds two shares. Your generator must give fresh, uniform bytes: with "
    "others, nothing is masked. A call costs a whole batch, however short its message. The _update "
    "functions keep unmasked keystream in their state."
)


class Masking(Protection):
    uses_random = True
    representation, transitions = TwoShares, False
    note = (
        "Masking: between masking the input and revealing the output, no single value depends on a "
        "secret. WARNING: transitions between values do leak; masked-hardened removes those."
        + _MODEL
    )

    def __init__(self) -> None:
        super().__init__()
        self.routines = LocalRoutines(after_rounds=[_FORGET])

    def interface(self, entry_points: Sequence[EntryPoint]) -> list[EntryPoint]:
        offered = []
        for entry in entry_points:
            offered.append(entry)
            if entry.signature.sets_key:
                offered.append(replace(entry, signature=_from_shares(entry.signature)))
        return offered

    def define(
        self,
        entry: EntryPoint,
        setting: Setting,
        engine: Engine,
        others: Mapping[str, EntryPoint],
    ) -> Definition:
        if entry.signature.is_companion:  # it only calls the others
            return super().define(entry, setting, engine, others)
        program = Program(setting, entry.signature)
        if entry.signature.sets_key:
            self._mask_key(program)
        entry.write(program, engine)
        for buffer, address in program.buffers.items():
            self.routines.call(program, _FORGET, forget, address, whole_words(buffer.size))
        return program.finish()

    def secrecy(self, definition: Definition) -> Secrecy | None:
        """Judge a function by its taints alone. One that holds shares marks its own plain parts."""
        taints = {node.taint for node in nodes(definition.function.body)}
        if any(taint & ANY_SHARE for taint in taints):
            return Secrecy(transitions=self.transitions)
        if any(taint & SECRET for taint in taints):
            mark = Mark.REVEALED if definition.follows_rounds else Mark.MASKING
            return Secrecy(mark, self.transitions)
        return None

    def _mask_key(self, program: Program) -> None:
        """Replace the key, or its shares, by two fresh shares before anything else is done."""
        structure, *given = program.arguments
        size = program.setting.cipher.key_bytes
        first = program.buffer("shares", 2 * whole_words(size))
        program.call(RANDOM, first, size)
        # A routine that handles only one share need not know which.
        routine, taint = (_MASK_SHARE, SHARES[0]) if len(given) > 1 else (_MASK_KEY, SECRET)
        second = program.compute(Op.ADD, first, whole_words(size))
        for place, share in zip((second, first), given, strict=False):
            self.routines.call(
                program, routine, partial(_mask_bytes, taint=taint), place, share, first
            )
        program.arguments = [structure, program.var(first)]


class HardenedMasking(Masking):
    transitions = True
    note = (
        "Masking: between masking the input and revealing the output, no single value depends on a "
        "secret, and no single transition in a register, the ALU's operand registers, the memory "
        "bus or a memory cell." + _MODEL
    )


def _from_shares(setter: Signature) -> Signature:
    roles = Role.KEY, Role.SHARE
    shares = (Parameter(f"share{at}", "const uint8_t *", role=r) for at, r in enumerate(roles))
    return setter._replace(
        name=f"{setter.name}_shares",
        parameters=(setter.parameters[0], *shares),
        contract="Fills *k from a key that is the XOR of two shares of {key} bytes.",
    )


def forget(program: Program) -> None:
    work, length = program.arguments
    with program.repeat_while((length, Relation.NE, 0), work, length):
        program.store(work, 0, program.node(0, U32), native=True)
        program.add(work, U32.size)
        program.subtract(length, U32.size)


def _mask_bytes(program: Program, taint: Taint) -> None:
    out, *sources = program.arguments
    builder, access = program.builder, Access(BYTE.size, taint=taint)

    def masked(at: Var) -> Node:
        return builder.xor_all([builder.load(BYTE, each.node, at.node, access) for each in sources])

    program.each_byte(out, program.setting.cipher.key_bytes, masked)
