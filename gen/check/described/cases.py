"""Chooses the messages that a described mode must get right. A module always gets the same."""

import itertools
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ...abi.signatures import Role, Signature
from ...constructions.expressions import MESSAGE, MOST_BYTES
from ..answers import KnownAnswer
from ..driver import BufferOffsets
from ..harness import NO_ROOM
from ..mode_lengths import loop_blocks, sampled, thresholds
from .description import inputs_of
from .driver import ModeCase, ModeDriver
from .edges import Edges
from .oracle import ModeInputs, ModeOracle

MISALIGNED = BufferOffsets(1, 3, 1)
_EVERY_LENGTH_UP_TO = 200
_QUICK_BYTES = 100  # the furthest threshold that the quick cases cross
_LONGEST = 1 << 17  # that an emulator runs in reasonable time
_NAMES = {MESSAGE: "a message", "ad": "associated data", "nonce": "a nonce"}


class ModeCases:
    """`left_out` counts, by reason, the cases that cannot be made."""

    def __init__(self, driver: ModeDriver, oracle: ModeOracle, left_out: Counter[str]) -> None:
        module, platform = driver.module, driver.program.platform
        self.module, self.construction = module, driver.construction
        self._longest = min(driver.room, _LONGEST)
        self._platform, self._oracle, self._left_out = platform, oracle, left_out
        self._edges, self._random = Edges(self.construction), random.Random(0)
        self._key = module.built_in_key or self._random.randbytes(module.key_length)
        self._texts = {name: self._random.randbytes(1021) for name in _NAMES}
        self.blocks = loop_blocks(self.construction)
        self.block = self.blocks[-1]
        self.batch = self.block * module.batch_blocks
        self.long = 3 * self.batch - 1  # two batches, and as long a tail as there can be
        self.largest_size = 256**platform.pointer_bytes - 1
        self.has_ad = self.construction.kind == "aead"
        if fixed := module.fixed_lengths:
            self._allowed_nonces: Sequence[int] = [fixed["nonce"]]
            self.tag_lengths: Sequence[int] = [fixed["tag"]]
        else:
            self._allowed_nonces = self.construction.nonce_lengths
            self.tag_lengths = self.construction.tag_lengths
        self.nonce_lengths = sampled(self._allowed_nonces, self.blocks[0])
        enders = [each for each in module.signatures.values() if _ends_message(each)]
        self.streamed = [each for each in enders if each.one_shot]
        # Pieces that nothing ends give no result, but their calls still have a contract.
        self.streamed = self.streamed or [s for s in module.signatures.values() if s.one_shot][-1:]
        self.whole = [each for each in enders if not each.one_shot] or self.streamed
        self.functions = list(dict.fromkeys([*self.whole, *self.streamed]))

    def inputs(
        self, length: int, ad: int = 5, nonce: int | None = None, tag: int | None = None
    ) -> ModeInputs:
        """Inputs of these lengths, or as near as the mode allows. Most share their bytes."""
        construction, usual = self.construction, self.module.usual_length
        nonce = usual("nonce") if nonce is None else nonce
        lengths = {
            "nonce": nonce,
            "ad": min(ad, construction.longest_ad) if self.has_ad else 0,
            MESSAGE: min(length, construction.longest(nonce)),
        }
        texts = [
            bytes(itertools.islice(itertools.cycle(self._texts[k]), n)) for k, n in lengths.items()
        ]
        return ModeInputs(self._key, texts[0], texts[1], texts[2], tag or usual("tag"))

    def filled(self, inputs: ModeInputs, alphabet: bytes = bytes(range(256))) -> ModeInputs:
        """Inputs of the same lengths, with a key and all else drawn from `alphabet`."""
        key, nonce, ad, message = (
            bytes(self._random.choices(alphabet, k=len(each))) for each in inputs[:4]
        )
        return ModeInputs(self.module.built_in_key or key, nonce, ad, message, inputs.tag_length)

    def mask_for(self, setter: Signature) -> bytes:
        """A first share for a key, if the setter takes shares."""
        return self._random.randbytes(len(self._key)) if Role.SHARE in setter.roles else b""

    def case(self, signature: Signature, inputs: ModeInputs, **how: Any) -> ModeCase:
        """The call of one function. `how` may give further fields."""
        return _case(signature, inputs, *self._oracle.answer(inputs), **how)

    def each(self, inputs: ModeInputs, **how: Any) -> Iterator[ModeCase]:
        """The call of each function that takes a whole message."""
        return (self.case(signature, inputs, **how) for signature in self.whole)

    def giving(self, answer: KnownAnswer) -> Iterator[ModeCase]:
        """The calls that must give that very answer, or must refuse its tag."""
        inputs = inputs_of(answer)
        output, tag = (b"", answer.output) if answer.mode == "hash" else (answer.output, answer.tag)
        for signature in self.functions:
            case = _case(signature, inputs, output, tag, source=answer.label)
            if not answer.must_fail:
                yield case
            elif Role.TAG in signature.roles:
                yield refused(case)

    def quick(self) -> Iterator[ModeCase]:
        block = self.blocks[0]
        pairs = [
            (0, 0),
            (1, 0),
            (0, 1),
            (block, block),
            (self.batch, 5),
            (self.long, 2 * block + 1),
        ]
        for length, ad in pairs:
            yield from self.each(self.inputs(length, ad))
        yield from self.each(self.inputs(self.long, block + 1), offsets=MISALIGNED)
        shape = self.inputs(self.batch + self.block, block)
        yield from self.each(self.filled(shape), offsets=BufferOffsets(output=0))
        yield from self.each(self.filled(shape, b"\xff"))
        nonces, tags = self.nonce_lengths, self.tag_lengths
        yield from self.each(self.inputs(block + 1, nonce=nonces[0], tag=tags[0]))
        yield from self.each(self.inputs(block + 1, nonce=nonces[-1], tag=tags[len(tags) // 2]))
        for mask in filter(None, map(self.mask_for, self.module.setters)):
            yield from self.each(self.inputs(block), mask=mask)
            yield from self.each(self.inputs(block + 1, nonce=nonces[0], tag=tags[0]), mask=mask)
        yield from self._splits([(1, 0, 2 * block, block - 1, block + 1), (block, block), ()])
        yield from self._thresholds(range(_QUICK_BYTES))
        yield from self._solved(quick=True)

    def further(self) -> Iterator[ModeCase]:
        yield from self._lengths()
        yield from self._alignments()
        block, shape = self.blocks[0], self.inputs(self.batch + self.block + 1, self.block + 1)
        for alphabet in (b"\x00", *[b"\x00\x01\x7f\x80\xfe\xff"] * 3, *[bytes(range(256))] * 4):
            yield from self.each(self.filled(shape, alphabet))
        tags = itertools.cycle(self.tag_lengths)
        for nonce, tag in zip(self.nonce_lengths, tags, strict=False):
            yield from self.each(self.inputs(block + 1, nonce=nonce, tag=tag), offsets=MISALIGNED)
        for tag in self.tag_lengths:
            yield from self.each(self.inputs(block + 1, tag=tag))
        yield from self._splits(self._every_split())
        yield from self._solved(quick=False)
        yield from self._thresholds(range(_QUICK_BYTES, self.largest_size + 1))
        # More blocks than a byte can count, and more bytes.
        yield from self.each(self.inputs(257 * self.block + self.batch + 3, 257 * block + 1))

    def carrying(self, size: int, before: int, length: int | None = None) -> ModeInputs | None:
        """Inputs whose counter wraps in its last `size` bytes after `before` blocks, if any can."""
        length = (
            before * self.construction.cipher.block_bytes + self.batch + 1
            if length is None
            else length
        )
        for nonce in self.counter_nonces:
            if found := self._edges.carrying(
                self.inputs(0, nonce=nonce)._replace(message=b"\0"), size, before
            ):
                return found._replace(message=self.inputs(length, nonce=nonce).message)
        return None

    @cached_property
    def counter_nonces(self) -> list[int]:
        """Lengths of nonce that decide where the counter starts. Whole blocks can be solved for."""
        size = self.construction.cipher.block_bytes
        likely = dict.fromkeys((size, self.module.usual_length("nonce"), 2 * size))
        allowed = (self.inputs(1, nonce=each) for each in likely if each in self._allowed_nonces)
        edges = self._edges
        return [len(e.nonce) for e in allowed if edges.counter_bytes(e) and edges.moves_counter(e)]

    def _solved(self, quick: bool) -> Iterator[ModeCase]:
        if not self.whole:
            return
        shape = self.inputs(4 * self.blocks[0], 0)
        yield from self._aiming(self._carries(quick), quick, watched=True)
        yield from self._aiming(self._edges.in_fields(shape, quick), quick, watched=False)

    def _aiming(
        self, aims: Iterable[tuple[str, ModeInputs | None]], quick: bool, watched: bool
    ) -> Iterator[ModeCase]:
        for index, (aim, inputs) in enumerate(aims):
            if inputs is None:
                self._left_out["carries or edge values, for which no input was found"] += 1
            elif quick:  # the functions share this code, so they take turns
                yield self.case(
                    self.whole[index % len(self.whole)], inputs, source=aim, watched=watched
                )
            else:
                yield from self.each(inputs, source=aim, watched=watched)

    def _carries(self, quick: bool) -> Iterator[tuple[str, ModeInputs | None]]:
        if not self.counter_nonces:
            return
        width, lanes = self._edges.counter_bytes(self.inputs(1)), self.module.batch_blocks
        aims = [(1, 1), (width, 1), (width, lanes + 1)]
        if not quick:
            aims = [(size, before) for size in range(1, width) for before in (1, lanes + 1)]
            aims += [(size, at) for size in (1, width) for at in range(1, 2 * lanes + 2)]
            aims.append((width, 259))  # the low byte wraps twice
        for size, before in dict.fromkeys(aims):
            aim = f"{size} bytes of the counter wrap after {before} blocks"
            yield aim, self.carrying(size, before)

    def _thresholds(self, within: range) -> Iterator[ModeCase]:
        base = self.inputs(self.blocks[0] + 1)
        others = {MESSAGE: len(base.message), "ad": len(base.ad), "nonce": len(base.nonce)}
        spans = {MESSAGE: (0, self.construction.longest(len(base.nonce)))}
        if self.has_ad:
            spans["ad"] = 0, self.construction.longest_ad
            spans["nonce"] = self._allowed_nonces[0], self._allowed_nonces[-1]
        for name, span in spans.items():
            found = thresholds(self.construction, name, others | {"tag": base.tag_length}, span)
            for length in (each for each in found if each in within):
                if name == "nonce" and length not in self._allowed_nonces:
                    continue
                if length > self._longest:
                    self._left_out[f"{_NAMES[name]} of {length} bytes, {NO_ROOM}"] += 1
                    continue
                lengths, is_short = others | {name: length}, length <= MOST_BYTES
                inputs = self.inputs(lengths[MESSAGE], lengths["ad"], lengths["nonce"])
                for at, signature in enumerate(self.whole):
                    if is_short or at == length % len(self.whole):  # they take turns at long ones
                        yield self.case(signature, inputs, watched=is_short)

    def _lengths(self) -> Iterator[ModeCase]:
        for length in self._around(self.batch):
            yield from self.each(self.inputs(length, length % 3))
            if length <= 2 * self.block + 1:
                yield from self.each(
                    self.inputs(length, length % 3), offsets=BufferOffsets(1, 2, 3)
                )
        for ad in self._around(self.blocks[0]) if self.has_ad else ():
            yield from self.each(self.inputs(ad % 3, ad), offsets=BufferOffsets(other=ad % 2))

    def _around(self, batch: int) -> list[int]:
        """Every length up to two batches and a block, and those around each block of three."""
        block = self.blocks[0]
        lengths = set(range(min(2 * batch + block + 2, _EVERY_LENGTH_UP_TO)))
        lengths |= {at + step for at in range(block, 3 * batch + 1, block) for step in (-1, 0, 1)}
        return sorted(lengths)

    def _alignments(self) -> Iterator[ModeCase]:
        offsets = range(self._platform.alignment)
        inputs = self.inputs(self.batch + self.block + 1, 2 * self.blocks[0] + 1)
        for offset, output in itertools.product(
            offsets, (None, *offsets) if self.has_ad else [None]
        ):
            other = (offset + (output or 0) + 1) % len(offsets)
            yield from self.each(inputs, offsets=BufferOffsets(offset, output, other))

    def _every_split(self) -> Iterator[tuple[int, ...]]:
        """From each count of pending bytes, pieces that stop short of, fill and pass a block."""
        block = self.blocks[0]
        for first in range(2 * block + 2):
            rest = -first % block
            for second in sorted(
                {0, max(rest - 1, 0), rest, rest + 1, rest + block, 2 * block + 1}
            ):
                yield first, second
        yield (1,) * (2 * block + 1)
        sizes = [0, 1, block - 1, block, block + 1, self.batch + 3, 300]
        yield from (tuple(self._random.choices(sizes, k=5)) for _ in range(6))

    def _splits(self, splits: Iterable[tuple[int, ...]]) -> Iterator[ModeCase]:
        for index, pieces in enumerate(splits if self.streamed else ()):
            signature = self.streamed[index % len(self.streamed)]
            offsets = BufferOffsets(input=index % 3, other=index % 4)
            yield self.case(signature, self.inputs(sum(pieces)), pieces=pieces, offsets=offsets)


def refused(case: ModeCase, **changes: Any) -> ModeCase:
    """The call with these changes, as one whose tag is wrong."""
    changed = replace(case, **changes)
    return replace(changed, status="BAD_TAG", output=bytes(len(changed.data)))


def _ends_message(signature: Signature) -> bool:
    return Role.TAG in signature.roles or Role.NEW_TAG in signature.roles


def _case(
    signature: Signature, inputs: ModeInputs, output: bytes, tag: bytes, **how: Any
) -> ModeCase:
    key, nonce, ad, data, _ = inputs
    if Role.OUT in signature.roles and Role.TAG in signature.roles:
        data, output = output, data
    return ModeCase(
        signature=signature, key=key, nonce=nonce, ad=ad, data=data, tag=tag, output=output, **how
    )
