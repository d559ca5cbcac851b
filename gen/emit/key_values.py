"""Works out what a built-in key decides. Nothing before this in the compiler reads the key."""

from collections.abc import Iterable, Mapping

from ..abi.key_immediate import KeyImmediate
from ..describe.trace import Traced
from ..ir.builder import Builder
from ..ir.nodes import Data, Node, Op, post_order
from ..ir.semantics import result_of


class KeyValues:
    """Evaluates the nodes of some key schedules under one key."""

    def __init__(self, key: bytes, cipher: Traced, schedules: Iterable[Builder]) -> None:
        self._key, size, order = key, cipher.word.size, cipher.order
        words = [int.from_bytes(key[at : at + size], order) for at in range(0, len(key), size)]
        self._values = {
            param: word
            for schedule in (schedules if cipher.key_words else ())
            for param, word in zip(schedule.params, words, strict=True)
        }

    def tables(self, names: Mapping[Data, str]) -> dict[Data, str]:
        """The same tables, with their real entries."""
        return {self._filled(table): name for table, name in names.items()}

    def immediates(self, names: Mapping[KeyImmediate, str]) -> dict[str, int]:
        """The value of each symbol."""
        return {name: self._byte(immediate) for immediate, name in names.items()}

    def _filled(self, table: Data) -> Data:
        contents, entry = bytearray(table.contents), table.bits // 8
        for offset, size, source in table.keyed:
            held = self._bytes(source, size) if isinstance(source, Node) else source(self._key)
            contents[offset : offset + size] = held
        entries = (contents[at : at + entry] for at in range(0, len(contents), entry))
        return table._replace(values=tuple(int.from_bytes(each, "little") for each in entries))

    def _byte(self, immediate: KeyImmediate) -> int:
        whole = int.from_bytes(b"".join(self._bytes(part, 1) for part in immediate.parts), "little")
        return (-whole if immediate.is_negated else whole) >> 8 * (len(immediate.parts) - 1) & 255

    def _bytes(self, wanted: Node, size: int) -> bytes:
        values = self._values
        for node in post_order(wanted, lambda node: node.args, values):
            operands = [values[arg] for arg in node.args]
            values[node] = node.value if node.op is Op.CONST else result_of(node, operands)
        return (values[wanted] % (1 << 8 * size)).to_bytes(size, "little")
