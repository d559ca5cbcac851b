"""What each operation on strings of a fixed size computes."""

import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from .expressions import Expr, Operation

CipherOnBytes = Callable[[bytes, Hashable], bytes]
"""The primitive under one key. It takes a CIPHER's operand and its attribute."""

_BITWISE = {Operation.XOR: operator.xor, Operation.AND: operator.and_, Operation.OR: operator.or_}


def string_value(expr: Expr, values: Sequence[Any], cipher: CipherOnBytes) -> bytes:
    """The result of `expr`, if its operands have these values."""
    size, attr = expr.size, expr.attr
    match expr.op:
        case Operation.XOR | Operation.AND | Operation.OR:
            return int(_BITWISE[expr.op](*map(int.from_bytes, values))).to_bytes(size)
        case Operation.JOIN:
            return b"".join(values)
        case Operation.CUT:
            return bytes(values[0][attr : attr + size])
        case Operation.SUM:
            total = sum(int.from_bytes(value, attr) for value in values)
            return (total % (1 << 8 * size)).to_bytes(size, attr)
        case Operation.DIGITS:
            return int(values[0] % 256**size).to_bytes(size, attr)
        case Operation.CIPHER:
            return cipher(values[0], attr)
        case Operation.WORDS:
            return bytes(attr.interpret(attr.forward, b"", values[0]))
        case Operation.FIELD_SUM:
            return bytes(attr._sum(*values))
        case Operation.FIELD_PRODUCT:
            return bytes(attr._product(*values))
        case Operation.FIELD_DOUBLE:
            return bytes(attr._doubled(*values))
        case Operation.CHOOSE:
            return bytes(values[1] if values[0] else values[2])
    raise ValueError(f"{expr.op} makes no string from its operands alone")
