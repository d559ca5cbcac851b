"""A module's functions: the chosen entry points, and whatever they turn out to call."""

from collections import ChainMap
from dataclasses import replace
from itertools import groupby

from ..abi.key_layout import KeyLayout
from ..abi.signatures import Role, Signature, key_type, verb
from ..ir.nodes import U32, Function, has_lookups
from ..modes.catalog import mode_for
from ..modes.selftest import SELFTEST, write_selftest
from ..options import FOR_SIZE, Options
from ..passes.keys.built_in import finish_key_table
from ..program.engine import Engine, Primitive
from ..program.key_schedule import KeySchedule
from ..program.mode import EntryPoint
from ..program.program import Definition, Program, Setting
from .built_in_key import without_key_structures
from .choices import choose_engine, choose_protection
from .constructions import engine_and_mode
from .context import Context
from .exports import exported_functions
from .lowered import Lowered
from .passes import KEYS, LOWERING
from .shared_loops import share_loops
from .sharing import in_shares

_ONE_BLOCK = (Role.KEYS, Role.OUT, Role.IN)
_MOST_GROWTH = 1.25  # of decryption's key structure, to share a setter; a judgement


class CallGraph:
    """Makes a module's `functions`: the interface in its own order, and then the local routines."""

    def __init__(self, context: Context) -> None:
        cipher = context.cipher
        self.engines: dict[bool, Engine] = {}  # by whether it runs backward
        is_described = context.construction is not None
        self.protection = choose_protection(context.target, context.variant, is_described)
        self.context = context.overridden(self.protection.options)
        if context.construction:
            self.engines[False], self.mode = engine_and_mode(
                *(context.construction, self.context, self._engine_for_a_mode),
                is_vetted=self.protection.vets_output,
            )
        else:
            self.mode = mode_for(cipher, context.options.mode_name)
        offered = [e for e in self.mode.entry_points if cipher.backward or not e.signature.backward]
        if context.builds_key_in():
            offered = without_key_structures(offered, context)
        offered.append(EntryPoint(SELFTEST, self._write_selftest))
        self.entries = {e.signature.name: e for e in self.protection.interface(offered)}
        self.exported = exported_functions(self.entries, context.options.only)
        inner = (*self.mode.local_entries, *self.protection.local_entries)
        self.entries |= {e.signature.name: e for e in inner}
        self.functions: dict[str, Lowered] = {}
        for stage, signatures in groupby(sorted(self.exported.values(), key=_stage), _stage):
            if stage:
                self._settle_borrowing()
            for signature in signatures:
                self._add(signature.name)
        if context.builds_key_in():
            self._finish_key_tables()
        order = [name for name in (*self.entries, *self.functions) if name in self.functions]
        self.functions = {name: self.functions[name] for name in order}
        has_twins = context.construction and len(context.construction.permutations) > 1
        if has_twins and (context.is_masked() or not context.is_protected()):
            self.functions = share_loops(self.functions)
        if context.is_masked():
            state_bytes = self.state_bytes // context.parts if is_described else 0
            self.functions = in_shares(
                self.functions, self.protection, self._share_of_key, state_bytes
            )

    @property
    def layouts(self) -> dict[str, KeyLayout]:
        """The key structures that the interface takes, by the name of their type."""
        directions = sorted({s.backward for s in self.exported.values() if s.key_type})
        if self.context.builds_key_in():
            return {key_type(backward): KeyLayout() for backward in directions}
        layouts = {key_type(backward): self.engines[backward].key_layout for backward in directions}
        parts = self.context.parts
        return {name: each.repeated(parts) if parts > 1 else each for name, each in layouts.items()}

    @property
    def batch_blocks(self) -> int:
        return max(engine.batch_blocks for engine in self.engines.values())

    @property
    def state_bytes(self) -> int:
        return self.mode.state_bytes(self.context.cipher, self.context.parts)

    def _share_of_key(self, signature: Signature) -> int:
        return self.engines[signature.backward].key_layout.size

    def _add(self, name: str) -> None:
        if name in self.functions:
            return
        self.functions[name] = self._lowered(name)
        # These come last, since the others may add to their key structure.
        late = [each for each, entry in self.entries.items() if entry.signature.sets_key]
        late += (each for engine in self.engines.values() for each in engine.late_routines)
        for callee in sorted(self.functions[name].callees, key=late.__contains__):
            self._add(callee)

    def _lowered(self, name: str) -> Lowered:
        signature, function, schedule, _ = definition = self._define(name)
        secrecy = self.protection.secrecy(definition)
        context = replace(self.context, name=name, schedule=schedule, secrecy=secrecy)
        if signature.sets_key and context.variant.weights == FOR_SIZE:  # even beside quick rounds
            context = context.overridden(Options(prefer="size"))
        context.takes_keys = any(each.name == "k" for each in signature.parameters[:1])
        signature = signature._replace(is_public=name in self.exported)
        slots = len(schedule.layout.slots)
        lowered = Lowered(signature, context.run(LOWERING, function), context)
        if signature.sets_key and len(schedule.layout.slots) > slots:
            return self._lowered(name)  # it holds rounds, which read keys that it did not yet set
        return lowered

    def _define(self, name: str) -> Definition:
        if name not in self.entries:
            routines = (each for engine in self.engines.values() for each in engine.all_routines)
            return ChainMap(self.protection.routines, self.mode.routines, *routines)[name]()
        entry = self.entries[name]
        engine = self._engine(entry.signature)
        setting = engine.setting
        if entry.signature.sets_key:  # it computes the schedule, and so reads none
            setting = setting._replace(schedule=KeySchedule())
        definition = self.protection.define(entry, setting, engine, self.entries)
        return self.protection.link(definition, engine, self._define)

    def _engine(self, signature: Signature) -> Engine:
        if signature.is_companion and not signature.key_type and self.engines:
            return next(iter(self.engines.values()))  # it runs no rounds, so any will do
        backward = signature.backward
        if backward not in self.engines:
            self.engines[backward] = self._new_engine(backward)
        return self.engines[backward]

    def _new_engine(self, backward: bool) -> Engine:
        context = replace(self.context, name=f"{verb(backward)} rounds", backward=backward)
        primitive = _primitive(context, self.state_bytes)
        own = [e.signature for e in self.entries.values() if e.signature.backward == backward]
        routine = next((s.name for s in own if s.roles == _ONE_BLOCK), f"{verb(backward)}_block")
        callers = sum(Role.KEYS in s.roles and s.name in self.exported for s in own)
        primitive = primitive._replace(is_exported_alone=routine in self.exported)
        if backward and False in self.engines and context.may_borrow_keys():
            context.schedule.lender = self.engines[False].primitive.schedule
            context.early.keeps_keys_apart = context.variant.wants_one_copy
        return choose_engine(primitive, context, self.protection, routine, callers)

    def _engine_for_a_mode(self, context: Context) -> Engine:
        """A described mode runs the rounds in several places, and always has their routine."""
        context = replace(context, name="encrypt rounds")
        primitive = _primitive(context)._replace(gets_aligned_blocks=context.has_registers())
        return choose_engine(primitive, context, self.protection, "encrypt_block", 2)

    def _settle_borrowing(self) -> None:
        """Give both directions one layout and one setter, unless that wastes RAM."""
        for schedule in (engine.primitive.schedule for engine in self.engines.values()):
            lent = schedule.lender.layout if schedule.lender else None
            if lent and lent.size <= schedule.layout.size * _MOST_GROWTH:
                schedule.layout = lent
            else:
                schedule.lender = None

    def _finish_key_tables(self) -> None:
        self._settle_borrowing()
        for lowered in self.functions.values():
            finish_key_table(lowered.function, lowered.context.schedule.layout)

    def _write_selftest(self, program: Program, engine: Engine) -> None:
        present = {name: lowered.signature for name, lowered in self.functions.items()}
        key_bytes = max((layout.size for layout in self.layouts.values()), default=0)
        if self.mode.selftest:
            self.mode.selftest(program, present, key_bytes)
            return
        groups = ([name for name in group if name in present] for group in self.mode.self_tests)
        tested = [present[group[0]] for group in groups if group]
        write_selftest(program, tested, present, key_bytes, self.batch_blocks)


def _stage(signature: Signature) -> int:
    """Order the functions. Those that read a key structure settle it, so they are made first."""
    if signature.name == SELFTEST.name:
        return 2
    return int(not {Role.NEW_KEYS, Role.REFRESHED, Role.WIPED}.isdisjoint(signature.roles))


def _primitive(context: Context, state_bytes: int = 0) -> Primitive:
    """Take one direction of the cipher through the first passes, which give `context` its keys."""
    cipher, target, backward = context.cipher, context.target, context.backward
    rounds = context.run(KEYS, cipher.backward if backward and cipher.backward else cipher.forward)
    if context.is_masked():  # so that the masks, which follow it, are aligned
        context.schedule.layout.reserve(0, U32.size)
    setting = Setting(
        *(cipher, context.schedule, target.address, target.size, target.longest),
        access_bytes=_access_bytes(rounds, context),
        compact=context.variant.compact,
        parts=context.parts,
        key_bytes=(context.construction or cipher).key_bytes,
        state_bytes=state_bytes,
        spreads=context.masks().spreads,
    )
    features = context.features if context.has_registers() else None
    return Primitive(backward, rounds, setting, context.variant, features=features)


def _access_bytes(rounds: Function, context: Context) -> int:
    features, word = context.features, context.cipher.word.size
    if not context.has_registers():
        return word
    # Narrow words share registers around look-ups. Others are cheaper to load one by one.
    looks_up = has_lookups(rounds)
    most = features.register_for(context.cipher.word).size
    return min(word, most) if features.aligned and not looks_up else most
