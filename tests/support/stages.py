"""Compiles a module, and runs the validator and the interpreter on what each pass leaves."""

import random
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import takewhile
from unittest.mock import patch

from roundsmith import Vector
from roundsmith.gen.abi.module import STATUS_OK
from roundsmith.gen.abi.signatures import Role
from roundsmith.gen.describe.ciphers import NONCE_BYTES
from roundsmith.gen.errors import CheckError
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32, Condition, Function, Region, nodes
from roundsmith.gen.ir.printer import print_function
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.pipeline import call_graph
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.gen.pipeline.passes import KEYS, LOWERING, MASK_WORDS
from roundsmith.gen.pipeline.sharing import in_shares

_WITH_KEY = set(takewhile(lambda name: name != "hoist-keys", (each.name for each in KEYS)))
FIRST_NUMBER = 0xFFFE  # of a stream's blocks, so that it soon carries


class History:
    """One compilation. Each form of the IR is validated as it appears, and kept."""

    def __init__(self, cipher, target, variant):
        self.generator = random.Random(0)
        self.key = self.generator.randbytes(cipher.key_bytes)
        # EARLY leaves stand for one key, so the self-test must use that too.
        block = bytes(cipher.block_bytes).hex()
        self.cipher = replace(
            cipher, vectors=[Vector(input=block, output=block, key=self.key.hex())]
        )
        self.target, self.stages, self._texts = target, [], {}
        self.applied, self.changing = set(), set()  # names of passes
        self.masked = {}  # all functions, once each has a form for each way of giving it shares
        with patch.object(call_graph, "in_shares", self._in_shares):
            self.module = compile_module(
                self.cipher, target, variant, "sample", "", watch=self._watch
            )
        self.early = {}
        for builder in {stage.schedule.builder for stage in self.stages}:
            machine, schedule = Interpreter(), builder.finish()
            machine.call(schedule, self._words(self.key) if schedule.params else [])
            self.early |= machine.values

    def _in_shares(self, *arguments):
        made = in_shares(*arguments)
        self.masked = {name: _snapshot(each.function) for name, each in made.items()}
        return made

    def _watch(self, stage):
        self.applied.add(stage.after)
        if isinstance(stage.code, Function):
            try:
                validate(stage.code)
            except CheckError as error:
                raise AssertionError(f"{stage.name}, after {stage.after}: {error}") from None
            self.stages.append(stage._replace(code=_snapshot(stage.code)))
            name = stage.name.partition(" rounds")[:2]
            text = print_function(stage.code, ""), stage.schedule.builder  # a pass may replace it
            self.changing.update([stage.after] if self._texts.get(name) != text else [])
            self._texts[name] = text

    def _words(self, data):
        size, order = self.cipher.word.size, self.cipher.order
        return [int.from_bytes(data[at : at + size], order) for at in range(0, len(data), size)]

    def check(self):
        """Run the IR after each pass in order, so that a failure names the first wrong one."""
        whole = [each.name for each in LOWERING]
        for stage in self.stages:
            if stage.after not in (*whole, MASK_WORDS.name):
                _naming(f"after {stage.after}", self._check_rounds, stage)
        functions = {}
        for name in whole:
            functions |= {stage.name: stage.code for stage in self.stages if stage.after == name}
            if name in self.changing:
                _naming(f"after {name}", _Caller(self, functions).check_interface)
        if self.masked:
            _naming(f"after {MASK_WORDS.name}", _Caller(self, self.masked).check_interface)

    def _check_rounds(self, stage):
        cipher = self.cipher
        described = cipher.backward if stage.name.startswith("decrypt") else cipher.forward
        key, types = self._words(self.key), [p.type for p in described.params[cipher.key_words :]]
        given = key if stage.after in _WITH_KEY else []
        count = (len(stage.code.params) - len(given)) // len(types)
        blocks = [[self.generator.randint(0, type.mask) for type in types] for _ in range(count)]
        expected = [word for block in blocks for word in Interpreter().call(described, key + block)]
        words = [word for block in blocks for word in block]
        found = Interpreter(self.early).call(stage.code, given + words)
        assert found == expected, f"the {stage.name} are wrong"


def _naming(place, check, *arguments):
    try:
        check(*arguments)
    except (AssertionError, LookupError) as error:
        raise AssertionError(f"{place}: {error}") from error


def _snapshot(function):
    """A copy that passes which work in place do not reach. It shares the params and the leaves."""
    copies = {}

    def copied(part):
        if isinstance(part, Function | Region):
            return replace(part, **{name: copied(value) for name, value in vars(part).items()})
        if isinstance(part, Condition):
            return Condition(*map(copied, part))
        if isinstance(part, list | tuple):
            return type(part)(map(copied, part))
        return copies.get(part, part)

    for node in nodes(function.body):
        copies[node] = copy(node)
    for node in copies.values():
        node.args = copied(node.args)
    return copied(function)


class _Caller:
    """Uses every function of the interface, finding its arguments by their roles."""

    def __init__(self, history, functions):
        self.history, self.cipher, self.module = history, history.cipher, history.module
        self.machine, self.draw = Interpreter(history.early, functions), history.generator.randbytes
        self.signatures = self.module.signatures.values()
        self.key_bytes = {False: self.module.key_bytes, True: self.module.decrypt_key_bytes}
        # Until its words are masked, a masked module is right only if every mask in memory is zero.
        self.awaits_masks = bool(history.masked) and functions is not history.masked
        self.junk = bytes if self.awaits_masks else self.draw
        self.state = self.machine.place(self.junk(self.module.state_bytes))
        self.uncalled = set(self.module.signatures)

    def having(self, role):
        return [signature for signature in self.signatures if role in signature.roles]

    def check_interface(self):
        keys = {way: self.machine.place(self.junk(size)) for way, size in self.key_bytes.items()}
        for setter in self.having(Role.NEW_KEYS):  # the last one's work is what the rest use
            key, share = self.history.key, self.junk(self.cipher.key_bytes)
            if Role.SHARE in setter.roles:
                key = bytes(a ^ b for a, b in zip(key, share, strict=True))
            places = {Role.KEY: self.machine.place(key), Role.SHARE: self.machine.place(share)}
            self.call(setter, places | {Role.NEW_KEYS: keys[setter.backward]})
        for refresh in self.having(Role.REFRESHED):
            spare = self.machine.place(bytes(self.key_bytes[refresh.backward]))
            place = spare if self.awaits_masks else keys[refresh.backward]
            self.call(refresh, {Role.REFRESHED: place})
        for signature in self.signatures:
            if signature.reference:
                self.check_message(signature, keys[signature.backward])
            elif not signature.parameters:
                self.call(signature, {})
        for wipe in self.having(Role.WIPED):
            place, size = keys[wipe.backward], self.key_bytes[wipe.backward]
            place, size = (
                (self.state, self.module.state_bytes) if wipe.takes_state else (place, size)
            )
            self.call(wipe, {Role.WIPED: place})
            assert not any(self.machine.memory[place : place + size]), f"{wipe.name} is wrong"
        assert not self.uncalled

    def check_message(self, signature, keys):
        """A bulk function gets a whole batch and a block, and part of another if it takes bytes."""
        cipher, roles, size = self.cipher, signature.roles, self.cipher.block_bytes
        count = max(self.module.batch_blocks + 1, 5) if signature.is_bulk else 1
        length = count * size + (size // 2 if Role.LENGTH in roles else 0)
        text = self.draw(length)
        start = self.draw(NONCE_BYTES) if Role.NONCE in roles else self.draw(size - 1) + b"\xfe"
        described = cipher.backward if signature.backward else cipher.forward
        primitive = partial(cipher.interpret, described, self.history.key)
        blocks = [text[at : at + size].ljust(size, b"\0") for at in range(0, length, size)]
        output, end = signature.reference(primitive, blocks, start, FIRST_NUMBER)

        def placed():
            return {
                **dict.fromkeys((Role.OUT, Role.IN, Role.IN_PLACE), self.machine.place(text)),
                **dict.fromkeys(
                    (Role.COUNTER_BLOCK, Role.IV, Role.NONCE), self.machine.place(start)
                ),
                **dict.fromkeys((Role.STATE, Role.NEW_STATE), self.state),
                **{Role.KEYS: keys, Role.BLOCKS: count, Role.LENGTH: length},
                Role.NUMBER: FIRST_NUMBER,
            }

        def expect(name, place, data):
            assert self.machine.memory[place : place + len(data)] == data, f"{name} is wrong"

        self.call(signature, arguments := placed())
        expect(signature.name, arguments[Role.OUT], output[:length])
        if Role.COUNTER_BLOCK in roles or Role.IV in roles:
            expect(signature.name, arguments[Role.IV], end)
        if update := self.module.signatures.get(f"{signature.name}_update"):
            self.call(self.module.signatures[f"{signature.name}_init"], arguments := placed())
            for first, stop in ((0, 1), (1, size + 2), (size + 2, 2 * size + 2)):
                piece = dict.fromkeys((Role.OUT, Role.IN), arguments[Role.OUT] + first)
                self.call(update, arguments | piece | {Role.LENGTH: stop - first})
            expect(update.name, arguments[Role.OUT], output[:stop])

    def call(self, signature, arguments):
        function, address = self.machine.callees[signature.name], self.history.target.address
        typed = [(U32 if r is Role.NUMBER else address, arguments[r]) for r in signature.roles]
        status = self.machine.call_whole(function, typed)
        assert not function.results or status == STATUS_OK, f"{signature.name} reports a failure"
        self.uncalled.discard(signature.name)
