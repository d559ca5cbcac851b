"""Masking as a protection: it sets keys in shares, and wipes what a call leaves on its stack."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ...abi.signatures import Parameter, Role, Signature, local
from ...ir.nodes import RANDOM, U32, Mark, Op, Relation
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Definition, Operand, Program, Setting, whole_words
from ...program.protection import Protection
from .wires import Secrets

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
    uses_random = takes_shares = True
    transitions = False
    note = (
        "Masking: between masking the input and revealing the output, no single value depends on a "
        "secret. WARNING: transitions between values do leak; masked-hardened removes those."
        + _MODEL
    )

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
            self._call(program, _FORGET, forget, Mark.REVEALED, address, whole_words(buffer.size))
        return program.finish()

    def _mask_key(self, program: Program) -> None:
        """Replace the key, or its shares, by two fresh shares before anything else is done."""
        structure, *given = program.arguments
        size = program.setting.cipher.key_bytes
        first = program.buffer("shares", 2 * whole_words(size))
        program.call(RANDOM, first, size)
        routine, mark = (_MASK_SHARE, "") if len(given) > 1 else (_MASK_KEY, Mark.MASKING)
        second = program.compute(Op.ADD, first, whole_words(size))
        for place, share in zip((second, first), given, strict=False):
            self._call(program, routine, _mask_bytes, mark, place, share, first)
        program.arguments = [structure, program.var(first)]

    def _call(
        self,
        program: Program,
        signature: Signature,
        body: Callable[[Program], None],
        mark: str,
        *arguments: Operand,
    ) -> None:
        def define() -> Definition:
            routine = Program(program.setting, signature)
            body(routine)
            secrets = Secrets(mark=mark, transitions=self.transitions)
            return routine.finish()._replace(secrets=secrets)

        self.routines.setdefault(signature.name, define)
        program.call(signature.name, *arguments)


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


def _mask_bytes(program: Program) -> None:
    out, given, mask = program.arguments
    program.xor_bytes(out, given, mask, program.setting.cipher.key_bytes)
