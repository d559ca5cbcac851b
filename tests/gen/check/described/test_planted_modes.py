"""Faults planted in the code of described modes are caught, each by its own check."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from roundsmith import CheckError, Options
from roundsmith.gen.check.answers import parse_answer
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.constructions import Bytes, Mac, PrimeField, choose
from roundsmith.gen.driver.jobs import plan
from roundsmith.kernels import BLOCK_MODES
from roundsmith.kernels.ccm import description as ccm
from roundsmith.kernels.gcm import description as gcm
from support.building import module

CIPHER = "lea-128"
KEY = bytes(range(0xA0, 0xB0))


def in_c(mode, function, body, **options):
    """The C module, in which `body` stands for the function. It may call the `real` one."""
    made = module(CIPHER, "c", options=Options(mode=mode, **options))
    signature = made.signatures[function]
    head, names = signature.declaration("p"), ", ".join(p.name for p in signature.parameters)
    real = "static " + head.replace(f"p_{function}(", "real(")
    source, count = re.subn(rf"(?m)^{re.escape(head)}\n{{", f"{real}\n{{", made.source)
    assert count == 1
    return replace(made, source=f"{source}\n{head}\n{{\n{body.replace('...', names)}\n}}\n")


def caught(made, complaint, quick=True, **how):
    with pytest.raises(CheckError, match=complaint) as failure:
        verify_module(made, quick=quick, **how)
    return str(failure.value)


SPIN = "{ volatile uint8_t spin = 0; spin++; }"
FAULTS = {
    "in place": (
        *("ccm", "seal", "if (length) out[0] = 0; return real(...);"),
        "in place.* the output is wrong",
    ),
    "misaligned": (
        *("ccm", "seal", "uint32_t r = real(...); tag[0] ^= (uintptr_t)ad & 1; return r;"),
        "at offset 1.* the tag is wrong",
    ),
    "null": (
        *("ccm", "seal", "(void)*(volatile const uint8_t *)ad; return real(...);"),
        "0 of associated data.* reads outside",
    ),
    "long tag": (
        *(
            "cmac",
            "mac",
            "uint32_t r = real(...); if (*(const uint8_t *)k == 4) tag[4] = 0; return r;",
        ),
        "4 of tag.* writes outside",
    ),
    "no zeros": (
        *(
            "ccm",
            "open",
            "uint32_t r = real(...); if (r == P_BAD_TAG && length) out[0] = 1; return r;",
        ),
        "the output is not zeroed",
    ),
    "unchecked byte": (
        "cmac",
        "verify",
        """uint8_t own[16], wrong = 0, i; uint32_t r = real(...);
           if (r != P_BAD_TAG || p_mac(k, own, in, length) != P_OK) return r;
           for (i = 0; i < *(const uint8_t *)k; i++) wrong |= i == 6 ? 0 : own[i] ^ tag[i];
           return wrong ? r : P_OK;""",
        "bit 54 of the tag changed.* returns OK, not BAD_TAG",
    ),
    "early exit": (
        "cmac",
        "verify",
        f"""uint8_t own[16]; uint32_t r = real(...);
            if (r == P_BAD_TAG && p_mac(k, own, in, length) == P_OK && own[0] == tag[0]) {SPIN}
            return r;""",
        "wrong in different places.* a secret decides the first branch",
    ),
    "branch on data": (
        *("ccm", "seal", f"if (length == 47 && in[0]) {SPIN} return real(...);"),
        "seal .* a secret decides the first branch",
    ),
    "address from key": (
        *(
            "cmac",
            "set_key",
            "(void)((volatile const uint8_t *)key)[key[0] & 1]; return real(...);",
        ),
        "set_key: a secret decides the address",
    ),
    "key by alignment": (
        "cmac",
        "set_key",
        "uint32_t r = real(...); ((uint8_t *)k)[sizeof *k - 1] ^= (uintptr_t)key & 1; return r;",
        "depends on more than the key",
    ),
    "narrow length": (
        *("ccm", "set_key", "nonce_length &= 0xFF; return real(...);"),
        "nonces of 263 bytes.* returns OK, not BAD_LENGTH",
    ),
    "old key stays": (
        *("cmac", "set_key", "return tag_length < 4 ? P_BAD_LENGTH : real(...);"),
        "a key refused .* may only read",
    ),
    "writes when too long": (
        *("ccm", "seal", "uint32_t r = real(...); if (r == P_TOO_LONG) tag[0] = 0; return r;"),
        "may only read",
    ),
    "limit too low": (
        *("ccm", "open", "return length == 65535 ? P_TOO_LONG : real(...);"),
        "65535 bytes.* the mode allows that length",
    ),
    "empty piece": (
        *(
            "cmac",
            "update",
            "if (!length && *(uint8_t *)s == 1) *(uint8_t *)s = 0; return real(...);",
        ),
        "in pieces of 1, 0, .* the tag is wrong",
    ),
    "wipe": ("cmac", "wipe_state", "real(...); ((uint8_t *)s)[5] = 1;", "not zero"),
    "self-test": ("cmac", "selftest", "return real() & 0;", "returns 0x0, not OK"),
}


@pytest.mark.parametrize(("mode", "function", "body", "complaint"), FAULTS.values(), ids=FAULTS)
def test_a_fault_in_c_is_caught(mode, function, body, complaint):
    caught(in_c(mode, function, body), complaint)


def test_only_the_full_checks_try_every_length():
    made = in_c("cmac", "mac", "return real(k, tag, in, length - (length == 29));")
    assert verify_module(made, quick=True) > 0
    caught(made, r"mac \(29 bytes", quick=False)


def test_no_error_shows_a_result_under_a_built_in_key():
    body = "uint32_t r = real(...); tag[0] ^= 1; return r;"
    made = in_c("ccm", "seal", body, key=KEY, nonce_bytes=13, tag_bytes=8)
    assert caught(made, "13 of nonce, 8 of tag").endswith("the tag is wrong")


FIELD = PrimeField(2**130 - 5)


def polynomial(cipher, packet):
    r, total = cipher(Bytes(16)), Bytes(FIELD.size)
    whole, last = packet.input.whole_blocks(16)
    for block in whole.blocks(16):
        total = FIELD.multiply(FIELD.add(total, block + b"\x01"), r)
    return FIELD.multiply(FIELD.add(total, (last + b"\x01").resize(16)), r)[:16]


def test_a_missing_last_reduction_is_caught():
    """A result of 4 is left as p + 4, whose low bytes are all ones."""
    body = """uint32_t r = real(...); uint8_t i, rest = tag[0] ^ 4;
              for (i = 1; i < 16; i++) rest |= tag[i];
              for (i = 0; i < 16 && !rest; i++) tag[i] = 0xFF;
              return r;"""
    made = in_c(Mac(polynomial, tag_bytes=16), "mac", body, only=("mac",))
    caught(made, "the last product is 0400.* the tag is wrong")


def mistaken(name, edit=None, **changes):
    """Code for a description with a mistake, passed off as that of the right one."""
    right = plan(CIPHER, "cortex-m4", "fast", Options(mode=name))[0].construction
    wrong = replace(BLOCK_MODES[name].mode, **changes)
    with pytest.MonkeyPatch.context() as patch:
        if edit:
            patch.setattr(*edit)
        made = plan(CIPHER, "cortex-m4", "fast", Options(mode=wrong))[0].compile("p")
    return replace(made, construction=right)


def test_a_counter_that_carries_too_far_is_caught():
    def gctr(cipher, packet, j0):
        packet.write(packet.input ^ cipher.keystream(j0[:12] + j0[12:].plus(1), counter_bytes=5))

    caught(mistaken("gcm", edit=(gcm, "gctr", gctr)), "4 bytes of the counter wrap after 1 blocks")


def test_a_limit_that_is_too_high_is_caught():
    caught(mistaken("ccm", longest=lambda nonce: ccm.longest(nonce) + 1), "outside|only read")


@pytest.mark.exhaustive
def test_a_threshold_that_is_off_by_one_is_caught():
    def encoded(a):
        long = b"\xff\xfe" + Bytes.of(a, 4)
        return choose(a > 0, choose(a <= 2**16 - 2**8, Bytes.of(a, 2), long), b"")

    made = mistaken("ccm", edit=(ccm, "encoded", encoded))
    caught(made, "65280 of associated data", quick=False)


def answer(made, tag_bytes=16, change=0, **how):
    tag = made.construction.run("mac", b"abc", KEY).tag
    tag = (bytes([tag[0] ^ change]) + tag[1:])[:tag_bytes]
    return parse_answer(
        "f", "case 7", "mac", 0, key=KEY.hex(), input="616263", tag=tag.hex(), **how
    )


def test_known_answers_are_held_to_their_verdicts():
    made = module(CIPHER, "cortex-m4", options=Options(mode="cmac", only=("verify",)))
    fine = [
        answer(made, 9),
        answer(made, change=1, must_fail=True),
        answer(made, 3, must_fail=True),
    ]
    assert verify_module(made, quick=True, answers=fine) > 0
    caught(made, "case 7.* returns BAD_TAG, not OK", answers=[answer(made, change=1)])
    caught(made, "case 7.* returns OK, not BAD_TAG", answers=[answer(made, must_fail=True)])


@pytest.mark.parametrize(
    ("mode", "only"),
    [("ccm", "open"), ("cmac", "final_verify"), ("cmac", "update"), ("cmac", "init")],
)
def test_a_subset_is_checked(mode, only):
    made = module(CIPHER, "cortex-m4", options=Options(mode=mode, only=(only,)))
    assert verify_module(made, quick=True) > 0


@pytest.mark.exhaustive
def test_lengths_that_no_emulator_holds_are_counted():
    left_out = Counter()
    verify_module(module(CIPHER, "aarch64", options=Options(mode="ccm")), left_out=left_out)
    assert {reason.split(",")[0] for reason in left_out} >= {
        f"associated data of {length} bytes" for length in (2**32 - 1, 2**32)
    }
