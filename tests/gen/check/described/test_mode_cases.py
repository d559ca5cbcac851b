"""The cases that are derived from a mode reach what they aim at, by the standards' own formulas."""

import random
from dataclasses import replace

import pytest

import roundsmith
from roundsmith import CheckError, InputError, Options, Vector
from roundsmith.gen.abi.signatures import Role
from roundsmith.gen.check.described.description import check_construction
from roundsmith.gen.check.described.driver import ModeCase, ModeDriver
from roundsmith.gen.check.described.edges import Edges
from roundsmith.gen.check.described.oracle import ModeInputs, ModeOracle
from roundsmith.gen.check.driver import xor
from roundsmith.gen.check.mode_lengths import sampled, thresholds
from roundsmith.gen.check.program import build_program
from roundsmith.gen.constructions import Aead, Bytes
from roundsmith.gen.driver.jobs import plan
from roundsmith.kernels import BLOCK_MODES
from roundsmith.kernels.ccm import description as ccm
from roundsmith.kernels.cmac.description import cmac
from support.building import module

CIPHER = "lea-128"
KEY = bytes(range(16))
P = 2**130 - 5


def construction(cipher, mode=None):
    return plan(cipher, "c", "fast", Options(mode=mode))[0].construction


@pytest.mark.parametrize(
    ("mode", "name", "wanted"),
    [
        ("ccm", "ad", {0, 1, 65279, 65280, 2**32 - 1, 2**32}),
        ("gcm", "nonce", {11, 12, 13}),
        ("gcm", "in", {32, 2**13, 2**29}),  # where the length in bits carries
    ],
)
def test_thresholds_are_found(mode, name, wanted):
    others = {"in": 1, "ad": 1, "nonce": 12, "tag": 16}
    found = thresholds(construction(CIPHER, mode), name, others, (0, 2**64 - 1))
    assert wanted <= set(found)
    assert len(found) < 25


def test_few_lengths_are_all_taken_and_many_are_sampled():
    assert sampled(range(7, 14), 16) == list(range(7, 14))
    assert sampled(range(1, 2**61), 16) == [*range(1, 35), 255, 256, 257]


@pytest.mark.parametrize(("mode", "size"), [("gcm", 4), ("eax", 1), ("eax", 9), ("eax", 16)])
def test_a_nonce_is_found_that_wraps_the_counter(mode, size):
    made = construction(CIPHER, mode)
    inputs = Edges(made).carrying(ModeInputs(KEY, bytes(16), b"", bytes(48), 16), size, 2)
    stream = ModeOracle(made).referenced(inputs).output
    counters = [roundsmith.decrypt(CIPHER, stream[at : at + 16], key=KEY) for at in (16, 32)]
    assert [each[-size:] for each in counters] == [b"\xff" * size, bytes(size)]


def test_messages_are_found_that_take_poly1305_to_its_edges():
    made, nonce = construction("chacha20-poly1305"), bytes(12)
    r = int.from_bytes(made.primitive_on(KEY * 2, nonce, 0)[:16], "little")
    r &= 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
    reached = set()
    for _, inputs in Edges(made).in_fields(ModeInputs(KEY * 2, nonce, b"", bytes(64), 16), True):
        text, total = ModeOracle(made).referenced(inputs).output + bytes(8) + b"\x40" + bytes(7), 0
        for at in range(0, 80, 16):
            total = (total + int.from_bytes(text[at : at + 16], "little") + 2**128) * r % P
        reached.add(total)
    assert reached >= {0, 4, 5, P - 1, 2**128 - 1}


def seal(cipher, packet):
    packet.write(packet.input ^ cipher.keystream(packet.nonce.resize(16)))
    return with_length(cipher, packet, packet.written)


def with_length(cipher, packet, ciphertext):
    tag = cmac(cipher, packet.nonce + packet.ad[:208] + ciphertext)
    return tag ^ ccm.encoded(packet.ad.length).resize(16)


def unseal(cipher, packet):
    tag = with_length(cipher, packet, packet.input)
    packet.write(packet.input ^ cipher.keystream(packet.nonce.resize(16)))
    return tag


def test_compiled_code_encodes_lengths_around_four_gigabytes():
    """The prefixes are those of SP 800-38C, A.2.2. This mode reads just 208 bytes of its data."""
    mode = Aead(seal, unseal, nonce_bytes=12, tag_bytes=16)
    made = module(CIPHER, "aarch64", "fast", options=Options(mode=mode))
    driver = ModeDriver(build_program(made, made.platform()))
    plain = roundsmith.mac(f"{CIPHER}-cmac", bytes(12 + 208), key=KEY)
    for length, encoded in {
        65279: "feff",
        65280: "fffe0000ff00",
        2**32 - 1: "fffeffffffff",
        2**32: "ffff0000000100000000",
        2**64 - 1: "ff" * 10,
    }.items():
        given = {"key": KEY, "nonce": bytes(12), "ad": bytes(208), "data": b""}
        tag = xor(plain, bytes.fromhex(encoded).ljust(16, b"\0"))
        claimed = {Role.AD_LENGTH: length}
        case = ModeCase(signature=made.signatures["seal"], tag=tag, claimed=claimed, **given)
        assert len(driver.run(case)) == 1  # it raises if the tag is another


CMAC = BLOCK_MODES["cmac"].mode
WRONG_VECTOR = Vector(input="", key=KEY.hex(), tag="00" * 16)


@pytest.mark.parametrize(
    ("mode", "error", "complaint"),
    [
        (replace(CMAC, reference=lambda *_: bytes(16)), CheckError, "but the reference gives 0000"),
        (replace(CMAC, reference=lambda *_: None), InputError, "must return a tag of 16 bytes"),
        (replace(CMAC, vectors=[WRONG_VECTOR]), CheckError, r"both disagree with vectors\[0\]"),
        (replace(CMAC, vectors=[replace(WRONG_VECTOR, tag="00")]), InputError, "a tag of 1 bytes"),
    ],
)
def test_a_mistake_in_a_description_is_blamed_on_it(mode, error, complaint):
    with pytest.raises(error, match=complaint):
        check_construction(construction(CIPHER, mode))


def test_an_open_that_fails_only_for_some_tags_is_caught():
    def open_(cipher, packet):
        return ccm.open(cipher, packet) ^ Bytes.of(16 - packet.tag_length, 16, "little")

    with pytest.raises(CheckError, match="open does not undo seal"):
        check_construction(construction(CIPHER, replace(BLOCK_MODES["ccm"].mode, open=open_)))


def test_a_disagreement_under_the_built_in_key_shows_no_value():
    made = construction(CIPHER, replace(CMAC, reference=lambda *_: bytes(16)))
    oracle = ModeOracle(made, also_interpret=True, secret_key=KEY)
    with pytest.raises(CheckError, match=r"disagree under the built-in key; [^0-9]*$"):
        oracle.answer(ModeInputs(KEY, b"", b"", random.Random(0).randbytes(5), 16))
