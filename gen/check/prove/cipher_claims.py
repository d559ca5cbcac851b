"""The lengths, placements and counters at which a cipher's own interface is proved."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle, product

from ...abi.signatures import Role, Signature
from ..program import Executable
from .caller import Claim, ProofCase
from .cipher_calls import NUMBER_BYTES, CipherCalls, CipherMessage
from .common_claims import Keying, selftest_claim, wipe_claim
from .counters import LOW_VALUES, CounterSet
from .description import DescribedPrimitive
from .placements import BufferPlaces, Placements

_MOST_BLOCKS = 4000  # in a family of cases that is tried at every placement
_LEAST_SLICED = 8  # blocks in a batch. Masked code leaves shorter runs to its word-wise engine

MessageFamily = tuple[str, list[CipherMessage]]
"""Some messages, and what they cover in words."""


def cipher_claims(program: Executable, primitive: DescribedPrimitive) -> list[Claim]:
    calls = CipherCalls(program, primitive)

    def claim(function: Signature) -> Claim:
        if function.sets_key:
            return Keying(program).setter_claim(function, calls.first_block)
        if Role.REFRESHED in function.roles:
            return Keying(program).refresher_claim(function)
        if Role.WIPED in function.roles:
            return wipe_claim(program, function)
        if not function.parameters:
            return selftest_claim(function)
        families = list(_Families(program, function))
        cases = [
            ProofCase(str(each), partial(calls.run, function, each), each.places.skew)
            for _, messages in families
            for each in messages
        ]
        update = Role.NEW_STATE in function.roles and program.module.partner(function, Role.STATE)
        readers = [update.name] if update else []
        return Claim(function.name, [words for words, _ in families], cases, readers)

    return [claim(each) for each in program.module.signatures.values()]


class _Families:
    """The messages for one function. The longest come first, so that the rest repeat their work."""

    def __init__(self, program: Executable, function: Signature) -> None:
        self._module, self._function = program.module, function
        self._placements = Placements(program.platform)
        self._turns = self._placements.in_turn()
        whole = function.one_shot or function
        self._block = program.module.cipher.block_bytes
        self._batch = program.module.lanes(whole)
        self._blocks = 2 * self._batch + 1
        self._has_two_engines = program.module.is_masked and self._batch >= _LEAST_SLICED
        self._is_stream, self._is_counted = Role.NUMBER in whole.roles, Role.LENGTH in whole.roles
        self._upper_bits = 8 * (NUMBER_BYTES if self._is_stream else self._block) - 8
        # The usual counter neither carries nor comes near a stream's last block.
        ones = 0 if self._blocks >= LOW_VALUES - 1 else None
        self._usual = CounterSet(1, ones, self._is_stream) if self._is_counted else None

    def __iter__(self) -> Iterator[MessageFamily]:
        function = self._function
        if Role.NEW_STATE in function.roles:
            messages = [
                CipherMessage(0, each, self._usual) for each in self._placements.each_offset()
            ]
            yield self._placements.in_words(), messages
            return
        if function.one_shot:
            yield self._pieces()
            if function.one_shot.name in self._module.signatures:  # which it calls
                yield from self._last_block() if self._is_stream else ()
                return
        yield self._lengths()
        if self._is_counted:
            yield from self._counters()

    def _lengths(self) -> MessageFamily:
        step = 1 if self._is_counted else self._block
        lengths, words = [self._block], "one block"
        if self._has_two_engines:
            lengths, words = self._lengths_of_two_engines()
        elif self._function.is_bulk:
            lengths = list(range(self._blocks * self._block, -1, -step))
            words = f"each length from 0 to {lengths[0] // step} "
            words += "bytes" if self._is_counted else "blocks"
        if Role.IN_PLACE in self._function.roles:
            pairs = [(self._block, each._replace(output=None)) for each in self._placements.every()]
            placed = self._placements.in_words()
        else:
            batch = self._module.batch_blocks if self._module.is_sliced_or_masked else self._batch
            pairs, placed = self._placements.of_lengths(lengths, _MOST_BLOCKS // (2 * batch + 1))
        if self._usual:
            placed += f"; any counter {'below 2^31 ' * self._is_stream}whose last byte is 1"
        return f"{words}, {placed}", [CipherMessage(*pair, self._usual) for pair in pairs]

    def _lengths_of_two_engines(self) -> tuple[list[int], str]:
        """Each count of blocks within a batch, so that some lie on each side of the threshold."""
        block, batch = self._block, self._batch
        counts = {*range(batch + 3), *range(2 * batch - 1, self._blocks + 1)}
        lengths = {count * block for count in counts}
        words = f"0 to {batch + 2} and {2 * batch - 1} to {self._blocks} blocks"
        if self._is_counted:
            lengths |= {count * block + 1 for count in counts - {self._blocks}}
            around = range((batch - 1) * block, (batch + 1) * block + 1)
            lengths |= {*range(2 * block), *around}
            words += (
                f", one byte more than each but the last, and each length up to {2 * block} bytes "
                f"and from {around[0]} to {around[-1]}"
            )
        return sorted(lengths, reverse=True), words

    def _counters(self) -> Iterator[MessageFamily]:
        last, block, batch = LOW_VALUES - 1, self._block, self._batch
        # Code branches on a stream's top bits, and each way costs masked code its blocks again.
        is_small = self._is_stream and self._module.is_masked
        carries = [CounterSet(last, ones, is_small) for ones in range(self._upper_bits + 1)]
        is_costly = self._module.is_sliced_or_masked  # so it gets fewer counters
        if not is_costly:
            counters = (CounterSet(low) for low in range(last))
            yield "every counter, on one block", self._placed(product([block], counters))
        sizes = [2 * block] if is_costly else [2 * block, block]
        pairs = ((size, counter) for counter in carries for size in sizes)
        words = "a carry into each bit of the counter, between two blocks"
        yield (
            words + ", with the top bit clear if the carry stops below it" * is_small,
            self._placed(pairs),
        )
        if batch > 1 and not is_costly:
            words = (
                f"a carry out of two bytes after each of the first {batch} of {batch + 1} blocks"
            )
            yield words, self._carrying(batch + 1, range(1, batch + 1))
        if self._has_two_engines:  # two blocks do not reach the batches
            counter = CounterSet(last, self._upper_bits - 1)
            words = (
                f"a carry into the top bit of the counter, after the first of {batch + 1} blocks"
            )
            yield words, self._placed([((batch + 1) * block, counter)])
        counts = sorted({1, batch - 1, batch, batch + 1, 2 * batch, self._blocks} - {0})
        where = f"block {', '.join(map(str, counts))} of the longest message"
        yield f"a carry out of two bytes after {where}", self._carrying(self._blocks, counts)
        yield from self._last_block() if self._is_stream else ()

    def _carrying(self, blocks: int, counts: Iterable[int]) -> list[CipherMessage]:
        """Messages of so many blocks, whose counters carry after each of the `counts`."""
        ones = min(self._upper_bits, 9)
        counters = (CounterSet(-count % LOW_VALUES, ones, self._is_stream) for count in counts)
        return self._placed(product([blocks * self._block], counters))

    def _last_block(self) -> Iterator[MessageFamily]:
        block, messages = self._block, []
        for count in sorted({1, min(self._blocks, LOW_VALUES)}):
            counter = CounterSet(LOW_VALUES - count, self._upper_bits)
            messages += self._placed((count * block + more, counter) for more in (0, 1))
        if self._function.one_shot:
            messages += [each._replace(pieces=(cut,)) for each in messages for cut in (1, block)]
        yield "messages that end in the last block, and are refused one byte later", messages

    def _pieces(self) -> MessageFamily:
        block, longest = self._block, self._blocks * self._block
        firsts, seconds = range(block + 1), range(2 * block + 2)
        words = f"a piece of 0 to {block} bytes, one of 0 to {seconds[-1]}, and one more byte"
        pairs = list(product(firsts, seconds))
        if self._module.is_sliced_or_masked or len(pairs) > _MOST_BLOCKS // 4:
            pairs = list(zip(cycle(firsts), seconds[::-1]))
            words += ", with each length in some case"
        else:
            words += ", in all combinations"
        messages = [CipherMessage(longest + 1, BufferPlaces(), self._usual, (1,))]
        messages += (CipherMessage(sum(p) + 1, next(self._turns), self._usual, p) for p in pairs)
        carrying = CounterSet(LOW_VALUES - 1, min(self._upper_bits, 9), self._is_stream)
        messages.append(CipherMessage(2 * block + 1, BufferPlaces(), carrying, (1, block)))
        return f"{words}; {longest} bytes after one; and a carry", messages

    def _placed(self, pairs: Iterable[tuple[int, CounterSet]]) -> list[CipherMessage]:
        return [CipherMessage(length, next(self._turns), counter) for length, counter in pairs]
