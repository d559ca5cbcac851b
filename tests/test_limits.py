"""What is inside a stated limit compiles and runs; what is past one is refused before compiling."""

import re

import pytest

import roundsmith
from roundsmith import BlockCipher, InputError, Options, Permutation, rounds
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.options import Cost
from roundsmith.gen.pipeline import lowering, planner
from roundsmith.gen.program import engine
from roundsmith.isa.aarch64 import writer as arm64
from roundsmith.isa.riscv import writer as riscv
from roundsmith.isa.thumb import writer as thumb
from support.building import attempt, gcc, quietly, write


def chain(words, count=1, word_bits=32, key_words=None):
    """Each word depends on the one before, and all of them stay alive to the end."""

    def encrypt(block, key):
        block = list(block)
        for number in rounds(count):
            for at in range(words):
                block[at] = (block[at] + block[at - 1]) ^ key[(at + number) % len(key)]
        return block[::-1]

    shape = {"word_bits": word_bits, "block_words": words, "key_words": key_words or words}
    return BlockCipher(encrypt, **shape, forward_only=True)


def verified(cipher, target, variant="fast", **options):
    module = plan(cipher, target, variant, Options(**options))[0].compile("p")
    verify_module(module, quick=True)
    return module


@pytest.mark.parametrize(
    "target", ["cortex-m0plus", "cortex-m3", "rv32i", "armv7-neon", "aarch64", "c"]
)
def test_the_widest_block_and_key_compile(target):
    module = verified(chain(128), target)
    assert (module.cipher.block_bytes, module.cipher.key_bytes) == (512, 512)


def hoard(state):
    """Keeps over a thousand words alive, since it uses them again in the opposite order."""
    kept = list(state)
    for _ in range(1100):
        kept.append(kept[-1] + kept[-2].ror(3))
    total = kept.pop()
    for word in reversed(kept):
        total = total.ror(1) ^ word
    return [total, state[0]]


@pytest.mark.parametrize(("target", "base"), [("cortex-m4", "lr"), ("armv7-neon", "r12")])
def test_a_thumb_frame_may_outgrow_its_offsets(target, base):
    module = verified(Permutation(hoard, word_bits=32, state_words=2, forward_only=True), target)
    assert re.search(rf"add {base}, sp, #4096\n +str \w+, \[{base}", module.source)


@pytest.mark.parametrize(
    ("target", "writer", "reaches", "jump"),
    [
        ("cortex-m3", thumb, ["_BRANCH_REACH"], r"b \.L"),
        ("aarch64", arm64, ["_BRANCH_REACH"], r"b \d"),
        ("rv32i", riscv, ["_BRANCH_REACH", "_JUMP_REACH", "_SHORT_FUNCTION"], r"jump \.L"),
        ("rv32e", riscv, ["_BRANCH_REACH", "_JUMP_REACH", "_SHORT_FUNCTION"], r"jump \S+, t2"),
    ],
    ids=["thumb", "aarch64", "rv32i", "rv32e"],
)
def test_far_branches_run(target, writer, reaches, jump, monkeypatch):
    """A megabyte of code takes minutes, so every branch counts as far."""
    for name in reaches:
        monkeypatch.setattr(writer, name, 0)
    assert re.search(rf"\n +{jump}", verified("speck-64-128", target, "small").source)


@pytest.mark.parametrize(
    ("target", "reach", "opening", "branch"),
    [
        ("cortex-m3", thumb._BRANCH_REACH, ".syntax unified", "bne"),
        ("aarch64", arm64._BRANCH_REACH, "", "b.ne"),
        ("rv32i", riscv._JUMP_REACH, "", "j"),
    ],
)
def test_a_near_branch_is_within_reach(target, reach, opening, branch, tmp_path):
    link = [*gcc(target), "-nostdlib", "-static", "-Wl,-e,0", "p.S"]
    write(tmp_path, p_S=f"{opening}\n1: .space {4 * reach}\n{branch} 1b\n")
    quietly(tmp_path, *link)
    write(tmp_path, p_S=f"{opening}\n1: .space {4 * reach + 10_000}\n{branch} 1b\n")
    assert attempt(tmp_path, *link)[0]


def test_no_batch_of_wide_blocks_is_tried(monkeypatch):
    tried = set()
    monkeypatch.setattr(
        planner.Planner, "_cost", lambda _, packing: tried.add(packing.blocks) or Cost(cycles=1)
    )
    plan(chain(68, word_bits=8), "cortex-m4", "fast", None)[0].compile("p")
    assert tried <= {1}
    plan(chain(8, word_bits=8), "cortex-m4", "fast", None)[0].compile("p")
    assert tried == {1, 2, 4}


@pytest.mark.parametrize(("target", "most"), [("cortex-m4", 15), ("aarch64", 60)])
def test_too_large_a_batch_is_refused_before_any_is_compiled(target, most, monkeypatch, tmp_path):
    monkeypatch.setattr(engine, "MAX_BATCH_OPERATIONS", 4000)
    monkeypatch.delattr(lowering, "select")
    with pytest.raises(InputError, match=f"limit for a batch is 4,000; use --lanes {most},"):
        roundsmith.emit(chain(128), target=target, options=Options(lanes=64), directory=tmp_path)


@pytest.mark.parametrize("shape", [{"words": 129, "key_words": 1}, {"words": 2, "key_words": 129}])
def test_a_wider_block_or_key_is_refused(shape):
    with pytest.raises(InputError, match="128"):
        chain(**shape)
