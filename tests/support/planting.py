"""Plants faults in generated assembly, and asks the prover about them.

A trigger goes after the middle XOR of a function, and watches the word that the XOR has written.
"""

import random
import re
from dataclasses import replace
from typing import NamedTuple

from roundsmith import BlockCipher, Table
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.prover import Prover

MAGIC = 0x9E3779B9
_MAGIC_BYTES = MAGIC.to_bytes(4, "little")
_SAVED_BYTES = 32
BOX = random.Random(1).sample(range(256), 256)
TABLE = Table(BOX)
ONE_LOOK_UP = BlockCipher(
    lambda block, key: [*block[1:], block[0] ^ TABLE[block[1] + key[0]]],
    word_bits=8,
    block_words=4,
    key_words=1,
)
"""So that few inputs meet any one entry."""


class Trigger(NamedTuple):
    """Assembly, in which {0} to {3} are the watched registers and {t} is none of them."""

    site: str  # a pattern, whose groups are those registers
    spare: tuple[str, ...]
    test: str  # saves {t}, and compares the word with MAGIC
    flip: str  # spoils the word if they were equal, in the same time
    branch: str  # only takes longer
    restore: str


RISCV = Trigger(
    site=r"xor (\w+), .*\n",
    spare=("t0", "t1"),
    test=f"addi sp, sp, -16; sw {{t}}, 0(sp); li {{t}}, {MAGIC}; xor {{t}}, {{t}}, {{0}}",
    flip="seqz {t}, {t}; xor {0}, {0}, {t}",
    branch="bnez {t}, 99f; nop; 99:",
    restore="lw {t}, 0(sp); addi sp, sp, 16",
)
THUMB = Trigger(
    site=r"eors? (\w+), .*\n",
    spare=("r4", "r5"),
    test="push {{{t}}}; movs {t}, #0; "
    + "".join(f"lsls {{t}}, {{t}}, #8; adds {{t}}, #{byte}; " for byte in _MAGIC_BYTES[::-1])
    + "eors {t}, {0}",
    flip="subs {t}, #1; sbcs {t}, {t}; eors {0}, {t}",
    branch="bne 99f; nop; 99:",
    restore="pop {{{t}}}",
)
AVR = Trigger(
    site=r"\s+".join([r"eor (\w+), .*\n"] * 4),
    spare=("r16", "r17", "r18", "r19", "r20"),
    test="push {t}; "
    + "; ".join(
        f"ldi {{t}}, {byte}; {'cpc' if at else 'cp'} {{{at}}}, {{t}}"
        for at, byte in enumerate(_MAGIC_BYTES)
    ),
    flip="brne 99f; com {0}; 99:",
    branch="brne 99f; nop; nop; 99:",
    restore="pop {t}",
)
_LOAD_MAGIC = f"mov w{{t}}, #{MAGIC & 0xFFFF}; movk w{{t}}, #{MAGIC >> 16}, lsl #16"
AARCH64 = Trigger(
    site=r"eor w(\d+), .*\n",
    spare=("16", "17"),
    test=f"str x{{t}}, [sp, #-16]!; {_LOAD_MAGIC}; cmp w{{t}}, w{{0}}",
    flip="cinv w{0}, w{0}, eq",
    branch="b.ne 99f; nop; 99:",
    restore="ldr x{t}, [sp], #16",
)
AARCH64_LANE = Trigger(
    site=r"eor v(\d+)\.16b, .*\n",
    spare=("16",),
    test=f"stp x9, x10, [sp, #-16]!; {_LOAD_MAGIC.format(t=9)}; mov w10, v{{0}}.s[2]; cmp w9, w10",
    flip="cinv w10, w10, eq; mov v{0}.s[2], w10",
    branch="b.ne 99f; nop; 99:",
    restore="ldp x9, x10, [sp], #16",
)
ARMV7_LANE = Trigger(
    site=r"veor q(\d+), .*\n",
    spare=("8", "9"),
    test=f"vpush {{{{q{{t}}}}}}; push {{{{r4, r5}}}}; movw r4, #{MAGIC & 0xFFFF}; "
    f"movt r4, #{MAGIC >> 16}; vdup.32 q{{t}}, r4; vceq.i32 q{{t}}, q{{t}}, q{{0}}",
    flip="veor q{0}, q{0}, q{t}",
    branch="vorr q8, q{t}, q{t}; vmov r4, r5, d17; cbz r4, 99f; nop; 99:",
    restore="pop {{r4, r5}}; vpop {{q{t}}}",
)


def with_trigger(module, function, trigger, effect, share=0.5):
    """`effect` is the trigger's flip or its branch. It goes that `share` of the way through."""

    def planted(body):
        sites = [each for each in re.finditer(trigger.site, body) if _are_distinct(each.groups())]
        site = sites[int(share * len(sites))]
        spare = next(each for each in trigger.spare if each not in site.groups())
        code = "; ".join([trigger.test, effect, trigger.restore]).format(*site.groups(), t=spare)
        return body[: site.end()] + code.replace("; ", "\n") + "\n" + body[site.end() :]

    return with_more_stack(edited(module, function, planted))


def with_more_stack(module):
    old, new = module.stack_bytes, module.stack_bytes + _SAVED_BYTES
    header = module.header.replace(f"STACK_BYTES {old} ", f"STACK_BYTES {new} ")
    return replace(module, header=header, stack_bytes=new)


def edited(module, function, edit):
    """With what `edit` makes of the function's text."""
    source, symbol = module.source, f"{module.prefix}_{function}"
    start = re.search(rf"^(symbol\()?{symbol}\)?:\n", source, re.MULTILINE).end()
    end = source.index(f".size {symbol},", start)
    body = edit(source[start:end])
    assert body != source[start:end]
    return replace(module, source=source[:start] + body + source[end:])


def cases_of(program, function):
    return next(each.cases for each in claims_about(program) if each.function == function)


def unproved(module, function, wanted=lambda cases: cases[:1]):
    """The prover's finding on the `wanted` cases, or None if they are proved."""
    program = build_program(module, module.platform())
    return Prover(program, ProofBudget()).prove(wanted(cases_of(program, function)))


def _are_distinct(registers):
    return len(set(registers)) == len(registers)
