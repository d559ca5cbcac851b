"""Writes random modes, as a user's files. Each is sound enough for every check to pass on it."""

import random
from contextlib import contextmanager

_START = """\
from roundsmith import *

def mix(state, count=6, key=(1, 2)):
    for i in rounds(count):
        state = [state[0] ^ key[i % 2] ^ i, *state[1:]]
        for at in range(len(state)):
            state[at] = state[at] {plus} state[at - 1].rol(at + 3)
            state[at] ^= state[at - 1].rol(5) & state[at - 1].rol(at + 7)
    return state

def stream(key, nonce, counter):
    return mix([*nonce, counter, *key], 6, key)

SWAP = Permutation(lambda s: [s[1].rol(3), s[0] + s[1]], word_bits=16, state_words=2)
over = {over}

def run(cipher, packet, opens=False):
"""
_SIZES = (1, 2, 3, 4, 4, 5, 8, 8, 12, 16, 16, 20, 35)
_FIELDS = {4: 1 << 32 | 0x8D, 8: 1 << 64 | 0x1B, 12: 1 << 96 | 0x641, 16: 1 << 128 | 0x87}
_PRIMES = {5: 2**35 - 31, 8: 2**61 - 1, 12: 2**89 - 1, 16: 2**127 - 1}


def random_mode_source(seed):
    return _ModeWriter(seed).source()


class _ModeWriter:
    """The variable `state` takes in every byte, and random expressions leave it alone."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.kind = self.pick(["Aead", "Aead", "Aead", "Mac", "Hash"])
        self.primitive = self.pick(["block", "block", "permutation", "stream"])
        self.primitive = "permutation" if self.kind == "Hash" else self.primitive
        self.lines, self.indent, self.serial = [], 1, 0
        self.strings, self.short, self.numbers = {}, [], []  # names with sizes; and expressions
        self.in_loop = False

    def source(self):
        over, settings = self._over(), {"over": "over"}
        self.say(f"state = Bytes({self.size})")
        if self.kind != "Hash":
            settings["tag_bytes"] = self.pick(["None", "4", "(4, 6)"])
            self.numbers.append("packet.tag_length")
            if self.primitive == "permutation":
                settings["key_bytes"] = self.strings["packet.key"] = self.pick([8, 16, 21])
                self.take_in("packet.key", settings["key_bytes"])
        functions = self._aead(settings) if self.kind == "Aead" else self._mac(settings)
        self.some_steps()
        self.say(f"return {self.encrypted('state')}")
        listed = ", ".join(f"{name}={value}" for name, value in settings.items())
        start = _START.format(over=over, plus=self.pick("+^"))
        return start + "\n".join(self.lines) + f"\n\nmode = {self.kind}({functions}, {listed})\n"

    def _over(self):
        bits, words = self.pick([(16, 3), (32, 2), (32, 4), (64, 2), (64, 3), (32, 5)])
        self.size = 12 if self.primitive == "stream" else bits * words // 8
        shape = f"word_bits={bits}, byte_order={self.pick(['big', 'little'])!r}"
        return {
            "block": f"BlockCipher(lambda b, k: mix(b, 8, k), {shape}, block_words={words}, "
            "key_words=2, forward_only=True)",
            "permutation": f"Permutation(mix, {shape}, state_words={words}, forward_only=True)",
            "stream": "StreamCipher(stream, word_bits=32, block_words=6, key_words=2)",
        }[self.primitive]

    def _mac(self, settings):
        settings["in_pieces"] = in_pieces = self.random.random() < 0.7
        self.numbers += [] if in_pieces else ["packet.input.length"]
        self.some_steps()
        if in_pieces:
            self.go_through("packet.input", prefixed=False)
            self.numbers.append("packet.input.length")
        else:
            self.go_through("packet.input")
        return "run"

    def _aead(self, settings):
        settings["nonce_bytes"] = self.pick([12, 5, "range(3, 15)", "range(12, 17)", "(0, 8, 16)"])
        self.short.append("packet.nonce")
        self.numbers += [f"packet.{name}.length" for name in ("input", "ad", "nonce")]
        self.take_in("packet.nonce.resize(16)", 16)
        self.some_steps()
        self.go_through("packet.ad")
        self.some_steps()
        if self.primitive == "permutation" or self.random.random() < 0.5:
            self._duplex()
        else:
            self._counter_mode()
        return "run, lambda cipher, packet: run(cipher, packet, True)"

    def _duplex(self):
        rate, cut = self.random.randint(1, self.size - 4), self.pick(["whole_blocks", "last_block"])
        self.say(f"head, rest = packet.input.{cut}({rate})")
        with self.loop("head", rate):
            self._duplex_step("block", rate)
            self.strings |= {"fed": rate}
        self._duplex_step("rest", rate)

    def _duplex_step(self, text, rate):
        self.strings.pop(text, None)  # which differs between the two directions
        self.say(f"output = {text} ^ state[{self.size - rate}:] ^ {self.string(rate)}")
        self.say(
            f"fed = {self.pick([f'{text} if opens else output', f'output if opens else {text}'])}"
        )
        self.say(f"fed = fed.resize({rate})")
        absorb = f"state = {self.encrypted(f'state ^ fed.resize({self.size})')}"
        for step in self.random.sample(["packet.write(output)", absorb], 2):
            self.say(step)

    def _counter_mode(self):
        width = self.pick([1, 2, 4, self.size])
        count = "first_block=2" if self.primitive == "stream" else f"counter_bytes={width}"
        self.say(f"stream = cipher.keystream({self.string(self.size)}, {count})")
        cut = self.pick([None, None, 3, 16])
        parts = [f"[:{cut}]", f"[{cut}:]"] if cut else [""]
        self.say(f"covers_input = {self.pick(['opens', 'not opens'])}")
        self.say("text = packet.input")
        self.say("for is_late in (False, True):")
        self.indent += 1
        self.say("if is_late:")
        for part in parts:
            self.say(f"    packet.write(packet.input{part} ^ stream)")
        self.say("    text = packet.written")
        self.say("if is_late != covers_input:")
        self.indent += 1
        self.go_through("text")
        self.indent -= 2

    def go_through(self, text, prefixed=True):
        size, name = self.pick([self.size, self.size, 1, 7, 16, 24]), self.name()
        if prefixed and self.random.random() < 0.4:
            text = f"({self.short_string()} + {text})"
        if cut := self.pick([None, "whole_blocks", "last_block"]):
            self.say(f"head, {name} = {text}.{cut}({size})")
        walked = "head" if cut else self.pick([text, f"({text} + {self.short_string()})"])
        with self.loop(walked, size):
            self.take_in("block", size)
        if cut:
            self.take_in(f"{name}.resize({size})", size)
            self.numbers.append(f"{name}.length")
            if self.kind != "Aead" or "packet.ad" in text:  # which no write replaces
                self.short.append(name)

    @contextmanager
    def loop(self, text, size):
        carried = {self.name(): self.pick(_SIZES) for _ in range(self.pick([0, 0, 1, 2]))}
        for name, each in carried.items():
            self.say(f"{name} = {self.string(each)}")
        outside = self.strings | carried
        self.say(f"for block in {text}.blocks({size}):")
        self.strings, self.in_loop = outside | {"block": size}, True
        self.indent += 1
        yield
        for name, each in carried.items():
            at = self.random.randrange(each)
            self.say(f"{name} = ({name}[{at}:] + {name}[:{at}]) ^ {self.string(each)}")
        self.indent -= 1
        self.strings, self.in_loop = outside, False
        for name, each in carried.items():
            self.take_in(name, each)

    def some_steps(self):
        for _ in range(self.random.randrange(3)):
            name, size = self.name(), self.pick(_SIZES)
            self.say(f"{name} = {self.string(size, 3)}")
            self.strings[name] = size
            self.take_in(name, size)

    def take_in(self, string, size):
        for at in range(0, size, self.size):
            part = f"{string}[{at}:{at + self.size}].resize({self.size})"
            self.say(f"state = {self.encrypted(f'state ^ {part}')}")

    def encrypted(self, block):
        if self.primitive == "stream":
            return f"cipher({block}, {self.pick([0, 1])})[4:16]"
        return f"cipher({block}{self.pick(['', ', 5']) if self.primitive == 'permutation' else ''})"

    def string(self, size, depth=2):
        """An expression for a string of this size."""
        pick, at = self.pick, self.random.randrange(size)

        def inner(each=size):
            return self.string(each, depth - 1)

        def variable():
            name = pick(list(self.strings))
            return f"{name}[{pick([0, self.random.randrange(self.strings[name])])}:].resize({size})"

        order = repr(pick(["big", "little"]))
        forms = [lambda: f"Bytes({self.random.randbytes(size)!r})", lambda: f"Bytes({size})"]
        forms += [lambda: f"Bytes.of({self.number()}, {size}, {order})"] * bool(self.numbers)
        forms += [variable] * 5 * bool(self.strings)
        if depth:
            forms = [
                pick(forms),
                *[lambda: f"({inner()} {pick('^^&|')} {inner()})"] * 2,
                lambda: f"({inner(at + 1)} + {inner()})[:{size}]",
                lambda: f"{inner()}.plus({pick([inner(), 1])}, {order})",
                lambda: f"{self.encrypted(inner(self.size))}.resize({size})",
                lambda: f"choose({self.test()}, {inner()}, {inner()})",
                lambda: f"{inner(4)}.apply(SWAP).resize({size})",
            ]
            forms += [lambda: f"{self.short_string()}.resize({size})"] * 2 * (not self.in_loop)
        if depth and size in _FIELDS:
            field = f"BinaryField({_FIELDS[size]:#x}, {pick([order, repr('reflected')])})"
            forms += [lambda: f"{field}.double({inner()})"]
            forms += [lambda: f"{field}.multiply({inner()}, {inner()})"]
        if depth and size in _PRIMES:
            prime = f"PrimeField({_PRIMES[size]:#x})"
            forms += [lambda: f"{prime}.{pick(['add', 'multiply'])}({inner(at + 1)}, {inner()})"]
        return pick(forms)()

    def short_string(self, depth=2):
        """An expression for a string whose length may vary, within a bound."""
        pick, size = self.pick, self.pick(_SIZES[:-1])
        forms = [
            lambda: self.string(size, 0),
            lambda: f"{self.string(size, 0)}[{pick(['{}:', ':{}']).format(self.number())}]",
            *[lambda: pick(self.short)] * 2 * bool(self.short),
        ]
        if "packet.input.length" in self.numbers:
            cut = f"[: packet.input.length % {size + 1}]"
            forms += [lambda: f"({self.string(size, 0)}{cut} ^ {self.string(size, 0)})"]
        if depth:

            def inner():
                return self.short_string(depth - 1)

            forms += [
                lambda: f"({inner()} + {inner()})",
                lambda: f"choose({self.test()}, {inner()}, {inner()})",
                lambda: f"{inner()}[{pick(['2:', ':-3', '-5:', '1:6'])}]",
            ]
        return pick(forms)()

    def number(self, depth=2):
        pick, small = self.pick, self.random.randint(1, 20)
        if not self.numbers:
            return str(small)
        if not depth or self.random.random() < 0.3:
            return pick(self.numbers)
        a, b = self.number(depth - 1), pick([self.number(depth - 1), small])
        return pick(
            [
                *(f"({a} + {b})", f"({b} - {a})", f"({a} - {b})", f"({a} * {small})"),
                *(f"({a} % {small})", f"({a} // 4)", f"choose({self.test(0)}, {a}, {b})"),
            ]
        )

    def test(self, depth=1):
        other = self.pick([self.number(0), self.random.randrange(20), 0])
        return f"{self.number(depth)} {self.pick(['<', '<=', '==', '!=', '>', '>='])} {other}"

    def name(self):
        self.serial += 1
        return f"v{self.serial}"

    def say(self, line):
        self.lines.append("    " * self.indent + line)
