"""A short key setter for the papers' schemes: it fills the key structure, and then checks it.

One copy of the code runs twice. The first pass fills the caller's structure from the caller's key.
The second fills one on the stack, from a copy of the key that was made first. The caller's is then
read back through a second copy of its pointer, and compared. A fault that strikes the comparison
leaves that structure right, unless it misdirects the wipe, and so the loop's end is checked.

Stores are not sealed, as they are in `fault-hardened`. One that strays shows by the gap that it
leaves, unless the gap happens to hold the right value already.
"""

from ...abi.module import STATUS_FAILED
from ...backend.writer import LONGEST_BURST
from ...ir.nodes import BYTE, U32, Mark, Node, Op, Origin, Relation
from ...program.engine import Engine
from ...program.mode import EntryPoint
from ...program.program import Definition, Program, Setting, Var, whole_words

_STRUCTURE, _KEY, _STRUCTURE_AGAIN = 0, 4, 8  # where the pointers are kept


def checked_setter(entry: EntryPoint, setting: Setting, engine: Engine) -> Definition:
    return _CheckedSetter(entry, setting, engine).finish()


class _CheckedSetter(Program):
    def __init__(self, entry: EntryPoint, setting: Setting, engine: Engine) -> None:
        super().__init__(setting, entry.signature)
        self.layout, self.key_bytes = engine.key_layout, setting.cipher.key_bytes
        self.pointers = self.buffer("pointers", _STRUCTURE_AGAIN + U32.size)
        self.key_copy = self.buffer("key", whole_words(self.key_bytes))
        self.own = self.buffer("structure", whole_words(self.layout.size))
        self._keep_arguments()
        self._run_twice(entry, engine)
        bad = self._compare_and_wipe()
        self.write(self.key_copy, [None] * self.key_bytes, native=True)
        with self.when((bad, Relation.NE, 0), self.result):
            structure = Var(self._pointer(_STRUCTURE))
            with self.when((structure, Relation.EQ, self._pointer(_STRUCTURE_AGAIN))):
                self.zero(structure, self.layout.size)
            self.result.node = self.node(STATUS_FAILED, U32)

    def _pointer(self, place: int) -> Node:
        return self.load(self.setting.address, self.pointers, place, native=True, public=True)

    def _keep_arguments(self) -> None:
        structure, key = (argument.node for argument in self.arguments)
        self.builder.origin = Origin(mark=Mark.WINDOW)
        self.store(self.pointers, _KEY, key, native=True, public=True)
        self.store(self.pointers, _STRUCTURE, structure, native=True, public=True)
        self.builder.origin = Origin()
        if len(self.pieces(self.key_bytes)) < LONGEST_BURST:  # one could take the whole copy too
            self.fence()
        self.write(self.key_copy, self.read(key, self.key_bytes), native=True)
        self.store(self.pointers, _STRUCTURE_AGAIN, structure, native=True, public=True)

    def _run_twice(self, entry: EntryPoint, engine: Engine) -> None:
        structure, key, left = self.arguments[0], Var(self._pointer(_KEY)), self.var(2)
        with self.repeat_while((left, Relation.NE, 0), structure, key, left):
            self.fence()  # each pass makes its own constants
            self.arguments = [Var(structure.node), Var(key.node)]
            entry.write(self, engine)
            self._zero_padding(structure)
            structure.node, key.node = self.own, self.key_copy
            self.subtract(left, 1)

    def _zero_padding(self, structure: Var) -> None:
        """The comparison reads every byte, even one that holds no key."""
        used = {slot.offset + at for slot in self.layout.slots for at in range(slot.size)}
        for at in sorted(set(range(self.layout.size)) - used):
            self.store(structure, at, self.node(0, BYTE), public=True)

    def _compare_and_wipe(self) -> Var:
        """Give a word that is zero if the two structures agree."""
        size = self.layout.size
        type = U32 if self.layout.alignment >= U32.size else BYTE
        own, given = Var(self.own), Var(self._pointer(_STRUCTURE_AGAIN))
        end, bad = self.compute(Op.ADD, own, size), self.var(0, U32)
        with self.repeat_while((own, Relation.NE, end), own, given, bad):
            expected = self.load(type, own, 0, native=True)
            # Before the other load, so that pointers which a fault has made equal cannot agree.
            self.store(own, 0, self.node(0, type), native=True)
            difference = self.compute(Op.XOR, expected, self.load(type, given, 0, native=True))
            bad.node = self.compute(Op.OR, bad, self.resize(difference, U32))
            self.add(own, type.size)
            self.add(given, type.size)
        # One pointer ends the loop, so the other's end shows a fault in either.
        proper = self.compute(Op.ADD, self._pointer(_STRUCTURE), size)
        astray = self.compute(Op.XOR, self.resize(given, U32), self.resize(proper, U32))
        return Var(self.builder.declassify(self.compute(Op.OR, bad, astray)))
