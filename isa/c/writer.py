"""Writes IR as portable C99."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...gen.abi.signatures import Signature
from ...gen.ir.nodes import (
    EFFECTS,
    Buffer,
    Condition,
    Function,
    Kind,
    Node,
    Op,
    Region,
    Statement,
    Type,
    nodes,
    statements,
)
from ...gen.ir.taint import Crossing
from ...gen.target.target import Symbols
from .moves import copies_and_fills

_OPERATORS = {Op.ADD: "+", Op.SUB: "-", Op.XOR: "^", Op.AND: "&", Op.OR: "|"}
_LONGEST_EXPRESSION = 48  # characters; a longer one gets a variable


def as_defined(signature: Signature) -> Signature:
    """The signature, with a local routine's structures as bytes: the header may lack them."""
    if signature.is_public:
        return signature
    parameters = (
        each._replace(c_type=re.sub(r"\{P\}\w+", "uint8_t", each.c_type))
        for each in signature.parameters
    )
    return signature._replace(parameters=tuple(parameters))


def _written_pointers(function: Function, symbols: Symbols) -> set[Node]:
    """The addresses that cannot be `const`."""
    sources: dict[Node, Sequence[Node]] = {}
    pending = []
    for statement in statements(function.body):
        if isinstance(statement, Region):
            ends = zip(statement.inits, statement.nexts, strict=True)
            for param, result, end in zip(statement.params, statement.results, ends, strict=True):
                sources[param], sources[result] = end, (param,)
        elif statement.op is Op.STORE:
            pending.append(statement.args[0])
        elif statement.op is Op.CALL:
            passed = zip(
                statement.args, symbols.signatures[statement.callee].parameters, strict=True
            )
            pending += (arg for arg, parameter in passed if "const" not in parameter.c_type)
    written = set()
    while pending:
        node = pending.pop()
        if node not in written:
            written.add(node)
            pending += sources.get(node, node.args[:1])
    return written


def _word(type: Type) -> str:
    return "size_t" if type.kind is Kind.SIZE else f"uint{type.bits}_t"


def _constant(type: Type, value: int) -> str:
    if type.kind is Kind.SIZE:
        return str(value - (value >> type.bits - 1 << type.bits))
    return f"UINT{type.bits}_C({value:#x})" if type.bits > 16 else f"{value:#x}u"


class CWriter:
    def __init__(self, function: Function, symbols: Symbols) -> None:
        self.source, self.symbols = function, symbols
        self.written = _written_pointers(function, symbols)
        self.volatile = copies_and_fills(function)
        self.names: dict[Node, str] = {}
        self.buffers: dict[Buffer, None] = {}
        self.count, self.label = 0, ""
        self.uses: Counter[Node] = Counter(function.results)
        for statement in statements(function.body):
            if isinstance(statement, Region):
                self.uses.update(2 * (statement.inits + statement.nexts + statement.tested))
            else:
                repeats = statement.op in (Op.MIX, Op.SHUFFLE)
                self.uses.update(2 * statement.args if repeats else statement.args)

    def function(self, signature: Signature) -> Iterator[str]:
        opening = []
        for param, declared in zip(self.source.params, signature.parameters, strict=True):
            self.names[param] = declared.name
            if not self.uses[param]:
                opening.append(f"(void){declared.name};")
            elif "{P}" in declared.c_type or ("const" in declared.c_type and param in self.written):
                self.names[param] = name = f"{declared.name}_bytes"
                type = self.type(param)
                opening.append(f"{type}{name} = ({type}){declared.name};")
        body = list(self.body(self.source.body))
        for buffer in self.buffers:
            yield from self.zeroed(buffer)
        yield from opening + body
        yield from (f"return {self.text(result)};" for result in self.source.results)

    def zeroed(self, buffer: Buffer) -> Iterator[str]:
        """Declare a buffer. An initializer would become a call of memset."""
        name, words = buffer.name, -(-buffer.size // 4)
        members = (
            f"uint8_t bytes[{buffer.size}]; uint16_t u16; uint32_t u32[{words}]; uint64_t u64;"
        )
        yield f"union {{ {members} }} {name};"
        yield f"for (size_t at = 0; at < {words}; at++) ((volatile uint32_t *){name}.u32)[at] = 0;"

    def helper(self, name: str, bits: int, *args: object) -> str:
        """A call of one of the file's small static functions."""
        return f"{self.symbols.function(name)}{bits}({', '.join(map(str, args))})"

    def type(self, node: Node) -> str:
        if node.type.kind is not Kind.ADDRESS:
            return _word(node.type) + " "
        return "uint8_t *" if node in self.written else "const uint8_t *"

    def declare(self, node: Node, value: str) -> str:
        self.count += 1
        self.names[node] = f"v{self.count}"
        return f"{self.type(node)}v{self.count} = {value};"

    def text(self, node: Node) -> str:
        if node.op is Op.CONST:
            return _constant(node.type, node.value)
        if node.op is Op.TABLE:
            return f"(({self.type(node)}){self.symbols.table(node.table)})"
        if node.op is Op.BUFFER:
            self.buffers[node.buffer] = None
            return f"{node.buffer.name}.bytes"
        return self.names[node]

    def body(self, body: Sequence[Statement]) -> Iterator[str]:
        read_in_regions = {
            arg for s in body if isinstance(s, Region) for n in nodes(s.body) for arg in n.args
        }
        for statement in body:
            if isinstance(statement, Region):
                yield from self.region(statement)
                continue
            if statement.origin.label not in ("", self.label):
                self.label = statement.origin.label
                yield f"/* {self.label} */"
            value = self.expression(statement)
            reads_buffer = statement.op is Op.LOAD and not statement.access.stable
            once = self.uses[statement] == 1 and statement not in read_in_regions
            if statement.op is Op.CALL and statement.type.bits:
                yield self.declare(statement, value)
                if not self.uses[statement]:  # GCC warns of a bare call, even when cast to void
                    yield f"(void){self.names[statement]};"
            elif statement.op in EFFECTS:
                yield value + ";"
            elif once and not reads_buffer and self.length(value) <= _LONGEST_EXPRESSION:
                self.names[statement] = value
            else:
                yield self.declare(statement, value)

    def length(self, expression: str) -> int:
        """An expression's length without the prefix, which should not decide the code's shape."""
        return len(expression.replace(self.symbols.function(""), ""))

    def region(self, region: Region) -> Iterator[str]:
        for param, init, result in zip(region.params, region.inits, region.results, strict=True):
            yield self.declare(param, self.text(init))
            self.names[result] = self.names[param]
        inner = list(self.body(region.body))
        updates = []
        for param, following in zip(region.params, region.nexts, strict=True):
            value = self.text(following)
            if following in region.params and following is not param:
                inner.append(f"{self.type(param)}old_{self.names[param]} = {value};")
                value = f"old_{self.names[param]}"
            if following is not param:
                updates.append(f"{self.names[param]} = {value};")
        if region.enter:
            yield f"{'while' if region.again else 'if'} ({self.condition(region.enter)}) {{"
        else:
            yield "do {"
        yield from ("    " + line for line in inner + updates)
        tested_last = region.again and not region.enter
        yield f"}} while ({self.condition(region.again)});" if region.again and tested_last else "}"

    def condition(self, condition: Condition) -> str:
        left, relation, right = condition.unsplit()
        return f"{self.text(left)} {relation} {self.text(right)}"

    def expression(self, node: Node) -> str:
        args, type = [self.text(arg) for arg in node.args], node.type
        # Narrow words are promoted to int, so each result is cast back.
        cast = f"({_word(type)})" if type.bits < 32 else ""
        match node.op:
            case Op.ADD if args[1].startswith("-"):
                return f"({args[0]} - {args[1][1:]})"
            case Op.ADD | Op.SUB | Op.XOR | Op.AND | Op.OR:
                return f"{cast}({args[0]} {_OPERATORS[node.op]} {args[1]})"
            case Op.SHL | Op.SHR:
                return f"{cast}({args[0]} {'<<' if node.op is Op.SHL else '>>'} {node.amount})"
            case Op.ROR:
                return self.helper("ror", type.bits, args[0], node.amount)
            case Op.MIX:
                terms = (
                    self.helper("ror", type.bits, args[0], n) if n else args[0]
                    for n in node.amounts
                )
                return f"{cast}({' ^ '.join(terms)})"
            case Op.SPREAD:
                return self.helper("spread", type.bits, f"{cast}({args[0]} >> {node.amount})")
            case Op.RESIZE:
                return f"({_word(type)}){args[0]}"
            case Op.OPAQUE if node.args[0].op is Op.TABLE:
                hidden = self.helper("hidden", 8, args[0])
                # A local routine's pointers are not `const`, even those that it only reads.
                return f"((uint8_t *){hidden})" if node in self.written else hidden
            case Op.OPAQUE if node.attr is Crossing.DECLASSIFY:
                return self.helper("verdict", type.bits, args[0])
            case Op.OPAQUE:
                return args[0]
            case Op.SHUFFLE:
                return self.shuffle(node, args)
            case Op.LOOKUP:
                return f"{self.symbols.table(node.table)}[{args[0]}]"
            case Op.CALL:
                return self.call(node.callee, args)
        return self.access(node, args)

    def call(self, name: str, args: Sequence[str]) -> str:
        passed, callee = [], as_defined(self.symbols.signatures[name])
        for arg, (_, c_type, *_) in zip(args, callee.parameters, strict=True):
            untyped = "const void *" if "const" in c_type else "void *"
            cast = f"({c_type.format(P=self.symbols.prefix)})({untyped})"
            passed.append(cast + arg if "{P}" in c_type else arg)
        return f"{self.symbols.function(name)}({', '.join(passed)})"

    def access(self, node: Node, args: Sequence[str]) -> str:
        bits = 8 * node.access.size
        address = args[0] if args[1] == "0" else f"{args[0]} + {args[1]}"
        is_volatile = node in self.volatile
        cast = f"(volatile uint{bits}_t *)" if is_volatile else ""
        if bits == 8:
            place = f"({cast}{args[0]})[{args[1]}]" if cast else f"{args[0]}[{args[1]}]"
        elif node.access.native:
            pointer = self.helper("constant" if node.op is Op.LOAD else "variable", bits, address)
            place = f"*{cast}{pointer}"
        elif node.op is Op.LOAD:
            return self.helper("load", bits, address)
        else:
            return self.helper("put" if is_volatile else "store", bits, address, args[2])
        if node.op is Op.LOAD:
            return place if bits == node.type.bits else f"({_word(node.type)}){place}"
        narrowed = f"(uint{bits}_t)" if bits < node.args[2].type.bits else ""
        return f"{place} = {narrowed}{args[2]}"

    def shuffle(self, node: Node, args: Sequence[str]) -> str:
        """An expression that moves bytes, with one term for each source and distance."""
        masks: dict[tuple[int, int], int] = {}
        for at, pick in enumerate(node.picks):
            if pick:
                key = pick[0], 8 * (at - pick[1])
                masks[key] = masks.get(key, 0) | 255 << 8 * at
        terms, cast = [], f"({_word(node.type)})"
        for (source, up), mask in masks.items():
            ones = node.args[source].type.mask
            if up >= 0:
                term, ones = f"{cast}{args[source]}" + (f" << {up}" if up else ""), ones << up
            else:
                term, ones = f"{cast}({args[source]} >> {-up})", ones >> -up
            exact = not ones & node.type.mask & ~mask
            terms.append(f"({term})" if exact else f"(({term}) & {_constant(node.type, mask)})")
        return f"{cast}({' | '.join(terms)})"
