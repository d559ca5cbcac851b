"""Code that detects faults: by running twice, or in redundant lanes."""

from collections.abc import Iterator

from ..errors import InputError
from ..ir.nodes import BYTE, U32, Node, Op, nodes
from ..ir.rewriter import Rewriter
from ..modes import blocks, keystream, twice
from ..modes.checked import Checked
from ..passes.linear.mixes import recognize_mixes
from ..passes.words.pack import Packer, Packing
from ..program.program import Kernel, Program
from ..protect.redundancy.redundant_lanes import redundant_lanes
from .plain import Direction, Lowered

_LIMITS = (
    " After any status but OK, use neither the output nor the counter or state: the output is "
    "zeroed only if its pointer and length can still be trusted. These are results in a simulated "
    "model with one fault a call, not on silicon. Not covered: faults before entry, after the last "
    "check, or in memory; several faults; attacks on ineffective faults; the wipes and the "
    "self-test's own code."
)
_PUBLISHED = "Faults: WARNING: a published scheme, kept for comparison; prefer fault-hardened. "


class Hardened(Direction):
    families: tuple[str, ...] = ("thumb", "rv32i")
    has_status = True
    note = (
        "Faults: everything runs twice, and the output is compared, stored and read back. No skip, "
        "burst of up to 4 skips or register fault gives a wrong result with OK, except register "
        "faults at the first few instructions, marked @window. An _init function has no status: "
        "after a fault in it, each _update fails until the next _init." + _LIMITS
    )

    def programs(self) -> Iterator[Program]:
        kind, verb, kernel = self.cipher.kind, self.verb, self.planner().single()
        if kind == "permutation":
            yield twice.one_block(self.program(self.in_place_name), kernel)
        elif kind == "stream":
            yield twice.stream(self.program("xor"), kernel)
            yield twice.init(self.program("xor_init"))
            yield twice.update(self.program("xor_update"), kernel)
        else:
            yield twice.one_block(self.program(verb), kernel)
            yield twice.many_blocks(self.program(f"{verb}_blocks"), kernel)
            if self.forwards:
                yield twice.counter_mode(self.program("ctr"), kernel)
                yield twice.init(self.program("ctr_init"))
                yield twice.update(self.program("ctr_update"), kernel)

    def lower_setters(self, lowered: Lowered) -> None:
        (setter, constants), layout = self.setter(), self.lowering.layout
        program = Program(
            self.setting._replace(schedule=constants), self.signature(f"set_{self.verb}_key")
        )
        filled = {slot.offset + at for slot in layout.slots for at in range(slot.size)}

        def fill(structure: Node, key: Node) -> None:
            for padding in sorted(set(range(layout.size)) - filled):
                program.store(structure, padding, program.node(0, BYTE))
            Rewriter(program.builder).inline(setter, [structure, key])

        twice.set_key(program, layout.size, layout.alignment >= U32.size, fill)
        lowered.add(program.signature, program.finish(), self.new_lowering(constants))


class _InLanes(Hardened):
    """The key setters run twice, since the papers' schemes leave them out. The streaming functions
    are the ordinary ones, which pass on the status of `ctr`.
    """

    families = ("thumb",)
    uses_random = True
    packing: Packing

    def programs(self) -> Iterator[Program]:
        packer, verb = Packer(recognize_mixes(self.kernel, self.schedule), self.schedule), self.verb
        words = {node.type for node in (*self.kernel.params, *nodes(self.kernel.body))}
        shuffles = any(node.op is Op.SHUFFLE for node in nodes(self.kernel.body))
        fits = words == {BYTE} and not shuffles and packer.allows(self.packing, U32.bits)
        if self.cipher.kind != "block" or not fits:
            raise InputError(
                f"{self.variant.options.protection} is for block ciphers on bytes that are treated "
                f"alike, without tables; for {self.cipher.name}, use fault-hardened"
            )
        count = self.cipher.block_words
        kernel = Kernel(redundant_lanes(packer, self.packing, range(count)), 1)
        made = [Checked(self.setting, self.signature(name)) for name in (verb, f"{verb}_blocks")]
        blocks.one_block(made[0], kernel)
        blocks.many_blocks(made[1], kernel, verb)
        if self.forwards:
            varying = range(count - 1 if self.precompute else 0, count)
            made.append(Checked(self.setting, self.signature("ctr")))
            counted = Kernel(redundant_lanes(packer, self.packing, varying), 1)
            keystream.counter_mode(made[2], counted, self.precompute)
        return (program.conclude() for program in made)


class TwoWay(_InLanes):
    packing = Packing(within=2, across=2, blocks_apart=True)
    note = (
        f"{_PUBLISHED}The block and a copy share each register. That catches most faults within "
        "one byte of a register. It misses most skips, faults that strike both copies alike, and "
        f"faults on the input, pointers, counts, stores and streaming state.{_LIMITS}"
    )


class FourWay(_InLanes):
    packing = Packing(across=4, blocks_apart=True)
    note = (
        f"{_PUBLISHED}The block, a copy and two known answers share each register. That catches "
        "most faults within the rounds. It misses the same bit flipped in both copies, and faults "
        f"on the input, pointers, counts, stores and streaming state.{_LIMITS}"
    )
