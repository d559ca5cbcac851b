"""Reads a small Boolean function from expressions and truth tables."""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from string import ascii_lowercase

from ...errors import InputError

MAX_INPUTS, MAX_OUTPUTS = 3, 2
_MAX_CHARACTERS = 200
_NAME = re.compile("[A-Za-z]+")
_OPERATORS: dict[type, Callable[[int, int], int]] = {
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_LIMIT = (
    f"the search takes at most {MAX_INPUTS} inputs and {MAX_OUTPUTS} outputs, of which one may be "
    "quadratic and none cubic; split the function"
)

_Evaluator = Callable[[Mapping[str, int]], int]


@dataclass(frozen=True)
class BooleanFunction:
    inputs: tuple[str, ...]
    tables: Mapping[str, tuple[int, ...]]  # by output; the first input is an index's highest bit

    def degree(self, output: str) -> int:
        """The degree of the output's algebraic normal form."""
        table = self.tables[output]
        terms = range(len(table))
        present = (t for t in terms if sum(table[at] for at in terms if at & t == at) % 2)
        return max((term.bit_count() for term in present), default=0)


def read_function(texts: Sequence[str]) -> BooleanFunction:
    """Read one output from each text: `a & ~b` or `0010`, after an optional `name =`."""
    if not texts:
        raise InputError("no function is given; write one such as 'a & b'")
    if len(texts) > MAX_OUTPUTS:
        raise InputError(f"the function has {len(texts)} outputs; {_LIMIT}")
    parts = [text.rpartition("=") for text in texts]
    read = [_formula(body.strip()) for _, _, body in parts]
    inputs = tuple(sorted({name for used, _ in read for name in used}))
    if len(inputs) > MAX_INPUTS:
        raise InputError(f"the function has {len(inputs)} inputs; {_LIMIT}")
    rows = [dict(zip(inputs, bits, strict=True)) for bits in product((0, 1), repeat=len(inputs))]
    given = [name.strip() for name, _, _ in parts]
    spare = (name for name in "yzwvu" if name not in (*inputs, *given))
    tables: dict[str, tuple[int, ...]] = {}
    for name, (_, formula) in zip(given, read, strict=True):
        name = name or next(spare)
        if not _NAME.fullmatch(name) or name in (*inputs, *tables):
            raise InputError(f"cannot call an output {name!r}; give it letters, unlike other names")
        tables[name] = tuple(map(formula, rows))
    return _within_limit(BooleanFunction(inputs, tables))


def _within_limit(function: BooleanFunction) -> BooleanFunction:
    degrees = {output: function.degree(output) for output in function.tables}
    for output, degree in degrees.items():
        if not degree:
            raise InputError(f"{output} is constant, so it needs no gadget; leave it out")
        if degree > 2:
            raise InputError(f"{output} is cubic; {_LIMIT}")
    if list(degrees.values()).count(2) > 1:
        raise InputError(f"both outputs are quadratic; {_LIMIT}")
    return function


def _formula(text: str) -> tuple[Sequence[str], _Evaluator]:
    """The inputs that `text` names, and the function that it describes."""
    if len(text) > _MAX_CHARACTERS:
        raise InputError(f"an output is written in over {_MAX_CHARACTERS} characters; {_LIMIT}")
    if re.fullmatch("[01]{2,}", text):
        if len(text).bit_count() != 1:
            raise InputError(f"the truth table {text} has {len(text)} entries; give 2, 4 or 8")
        used = ascii_lowercase[: len(text).bit_length() - 1]
        return used, lambda row: int(text[int("".join(str(row[name]) for name in used), 2)])
    try:
        if not re.fullmatch(r"[A-Za-z01&|^~() \t]+", text):
            raise SyntaxError
        tree = ast.parse(text, mode="eval").body
        names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
        _evaluate(tree, dict.fromkeys(names, 0))
    except SyntaxError:
        raise InputError(
            f"cannot read {text!r}; write inputs as letters, joined by & | ^ ~ and brackets, "
            "or a truth table such as 0001"
        ) from None
    return names, lambda row: _evaluate(tree, row)


def _evaluate(node: ast.expr, row: Mapping[str, int]) -> int:
    match node:
        case ast.Name(name) if _NAME.fullmatch(name):
            return row[name]
        case ast.Constant(0 | 1):
            return int(node.value == 1)
        case ast.UnaryOp(ast.Invert(), operand):
            return _evaluate(operand, row) ^ 1
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_evaluate(left, row), _evaluate(right, row))
    raise SyntaxError
