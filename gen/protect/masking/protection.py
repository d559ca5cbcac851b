"""Masking as a protection: it sets keys in shares, marks what handles a plain secret, and wipes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...abi.signatures import Parameter, Role, Signature, local
from ...backend.secrecy import Secrecy
from ...ir.nodes import U32, VOID, Mark, Relation, nodes
from ...ir.taint import ANY_SHARE, SECRET
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Definition, Program, Setting, whole_words
from ...program.protection import Protection
from ...program.routines import LocalRoutines
from .refreshing import refresher
from .shares import TwoShares

_FORGET = local("forget", "Zeroes words.", "work", "#length")
_FORGOTTEN_TOGETHER = 4  # words in a trip
_MODEL = " That holds for single samples in simulation; nothing was measured on silicon."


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
            if Role.WIPED in entry.signature.roles and entry.signature.key_type:
                offered.append(refresher(entry.signature))
            if not (setter := entry.signature).sets_key:
                offered.append(entry)
                continue
            inner = setter._replace(name=f"{setter.name}_masked", is_public=False)
            self.local_entries.append(replace(entry, signature=inner))
            body = partial(_mask_key, inner)
            offered += (
                replace(entry, signature=s, body=body) for s in (setter, _from_shares(setter))
            )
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
        entry.write(program, engine)
        self.wipe_clear_buffers(program)
        return program.finish()

    def wipe_clear_buffers(self, program: Program) -> None:
        """Any other buffer is wiped by the pass that gives it its shares."""
        for buffer, address in program.buffers.items():
            if buffer.in_clear:
                self.routines.call(program, _FORGET, forget, address, whole_words(buffer.size))

    @property
    def secrecy_of_words(self) -> Secrecy:
        """That of a function which is masked a word at a time."""
        return Secrecy(transitions=self.transitions, keeps_order=False)

    def secrecy(self, definition: Definition) -> Secrecy | None:
        """Judge a function by its taints alone. One that holds shares marks its own plain parts."""
        taints = {node.taint for node in nodes(definition.function.body)}
        if any(taint & ANY_SHARE for taint in taints):
            return Secrecy(transitions=self.transitions)
        if any(taint & SECRET for taint in taints):
            mark = Mark.REVEALED if definition.follows_rounds else Mark.MASKING
            return Secrecy(mark, self.transitions)
        return None


class HardenedMasking(Masking):
    transitions = True
    note = (
        "Masking: between masking the input and revealing the output, no single value depends on a "
        "secret, and no single transition in a register, the ALU's operand or result latches, a "
        "memory cell, or the memory bus, whether reads and writes share one or not." + _MODEL
    )


def _mask_key(inner: Signature, program: Program, engine: Engine) -> None:
    """Copy the key into fresh shares, before anything else is done with it."""
    given = dict(zip(program.signature.roles, program.arguments, strict=True))
    key = program.buffer("key", program.setting.key_bytes)
    program.copy(key, given[Role.KEY], program.setting.key_bytes)
    arguments = (key if role is Role.KEY else given[role] for role in inner.roles)
    status = program.call(inner.name, *arguments, result=U32 if inner.has_status else VOID)
    if inner.has_status:
        program.result.node = status


def _from_shares(setter: Signature) -> Signature:
    roles = Role.KEY, Role.SHARE
    shares = (Parameter(f"share{at}", "const uint8_t *", role=r) for at, r in enumerate(roles))
    return setter._replace(
        name=f"{setter.name}_shares",
        parameters=(setter.parameters[0], *shares, *setter.parameters[2:]),
        contract=setter.contract.replace(
            "the {key} bytes at key", "a key that is the XOR of two shares of {key} bytes"
        ),
    )


def forget(program: Program) -> None:
    work, length = program.arguments
    for step in (_FORGOTTEN_TOGETHER * U32.size, U32.size):
        with program.while_((length, Relation.GE, step), work, length):
            for at in range(0, step, U32.size):
                program.store(work, at, program.node(0, U32), native=True)
            program.add(work, step)
            program.subtract(length, step)
