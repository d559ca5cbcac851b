"""Changes one instruction of a linked image, and asks both the prover and the emulator."""

import random
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from roundsmith import BlockCipher, rounds
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.check.prove.replay import EmulatedCaller, Replayer
from roundsmith.gen.simulation.machine import Violation
from support import building
from support.planting import TABLE, cases_of

_REPLAYS = 6


def _added(block, key):
    x, y = block
    for number in rounds(3):
        x = (x.ror(8) + y) ^ key[number % 2]
        y = y.rol(3) ^ x
    return [x, y]


def _looked_up(block, key):
    a, b, c, d = block
    for _ in rounds(2):
        a, b, c, d = TABLE[b ^ key[0]] ^ a, c + key[1], TABLE[d], b
    return [a, b, c, d]


CIPHERS = {
    "sums": BlockCipher(_added, word_bits=32, block_words=2, key_words=2),
    "table": BlockCipher(_looked_up, word_bits=8, block_words=4, key_words=2),
}


class Judged(NamedTuple):
    verdict: str
    misbehaves: bool
    change: str


@cache
def _original(cipher, target):
    module = building.module(CIPHERS[cipher], target)
    return build_program(module, module.platform())


@cache
def _trial(cipher, target, function):
    """A case, and the instructions that it runs, as addresses and sizes."""
    program = _original(cipher, target)
    case = cases_of(program, function)[1]
    machine = program.platform.boot(program.image, from_c=False)
    case.run(caller := EmulatedCaller(program, machine, case.skew, {}, 0))
    decode, instructions = program.platform.symbolic_core().decoder(program.image), set()
    for address, size in {span for call in caller.runs for span in call.run.path}:
        section, end = _section(program.image, address), address + size
        while address < end:
            size = decode(section.data[address - section.start :][:32], address).size
            instructions.add((address, size))
            address += size
    return case, sorted(instructions)


def judged(target, seed):
    """A mutant has one bit flipped, or one instruction in place of another."""
    draw = random.Random(f"{target} {seed}")
    cipher, function = draw.choice(list(CIPHERS)), draw.choice(["encrypt", "decrypt_blocks", "ctr"])
    program = _original(cipher, target)
    case, instructions = _trial(cipher, target, function)
    address, size = draw.choice(instructions)
    old = new = _code(program.image, address, size)
    if draw.randrange(3) == 0:
        new = _code(program.image, *draw.choice([each for each in instructions if each[1] == size]))
    if new == old:
        new = (int.from_bytes(old) ^ 1 << draw.randrange(8 * size)).to_bytes(size)
    mutant = replace(program, image=_patched(program.image, address, new))
    unproved = Prover(mutant, ProofBudget()).prove([case])
    verdict = "proved" if not unproved else "refuted" if unproved.refutation else "undecided"
    place = f"{cipher} {function}, {program.image.describe(address)}"
    change = f"{place}: {old.hex()} to {new.hex()}; {unproved and unproved.reason}"
    return Judged(verdict, verdict == "refuted" or _misbehaves(mutant, case), change)


def _misbehaves(program, case):
    try:
        replayer = Replayer(program, case, {})
    except Violation:
        return True
    return any(replayer.judge({}, compares_paths=True) for _ in range(_REPLAYS))


def _section(image, address):
    return next(each for each in image.sections.values() if each.span.holds(address))


def _code(image, address, size):
    section = _section(image, address)
    return section.data[address - section.start :][:size]


def _patched(image, address, code):
    section = _section(image, address)
    at = address - section.start
    data = section.data[:at] + code + section.data[at + len(code) :]
    return replace(image, sections={**image.sections, section.name: replace(section, data=data)})
