"""The Python functions that seal, open, authenticate and hash bytes."""

import pytest

import roundsmith
from roundsmith import BlockCipher, ForgeryError, InputError, RoundsmithError
from roundsmith.kernels import BLOCK_MODES, CONSTRUCTIONS

KEY, NONCE = bytes(range(16)), bytes(range(12))
PACKET = {"key": KEY, "nonce": NONCE, "ad": b"header"}


def flipped(data, at):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


@pytest.mark.parametrize(("name", "entry"), (BLOCK_MODES | CONSTRUCTIONS).items())
def test_each_construction_gives_its_known_answer(name, entry):
    vector = entry.mode.vectors[-1]
    name = f"{vector.cipher}-{name}".lstrip("-")
    data, output, key, nonce, ad, tag = (
        bytes.fromhex(getattr(vector, field))
        for field in ("input", "output", "key", "nonce", "ad", "tag")
    )
    if nonce:
        given = {"key": key, "nonce": nonce, "ad": ad, "tag_bytes": len(tag)}
        assert roundsmith.seal(name, data, **given) == output + tag
        assert roundsmith.unseal(name, output + tag, **given) == data
    elif key:
        assert roundsmith.mac(name, data, key=key) == tag
        assert roundsmith.mac(name, memoryview(data), key=bytearray(key), tag_bytes=5) == tag[:5]
        roundsmith.verify_mac(name, data, tag, key=key)
    else:
        assert roundsmith.digest(name, data) == output


def test_any_change_to_a_packet_is_a_forgery():
    sealed = roundsmith.seal("hight", b"a reading", mode="eax", **PACKET)
    assert roundsmith.unseal("hight-eax", sealed, **PACKET) == b"a reading"
    changes = [{"sealed": flipped(sealed, at)} for at in range(len(sealed))]
    changes += [{"sealed": sealed[:length]} for length in range(len(sealed))]
    changes += [{name: flipped(value, -1)} for name, value in PACKET.items()]
    for change in changes:
        with pytest.raises(ForgeryError):
            roundsmith.unseal("hight-eax", **{"sealed": sealed, **PACKET, **change})
    assert issubclass(ForgeryError, RoundsmithError) and not issubclass(ForgeryError, InputError)


def test_a_sender_cannot_shorten_a_tag():
    tag = roundsmith.mac("hight-cmac", b"image", key=KEY)
    for wrong in (tag[:4], b"", tag + b"\0", flipped(tag, 7)):
        with pytest.raises(ForgeryError):
            roundsmith.verify_mac("hight-cmac", b"image", wrong, key=KEY)
    roundsmith.verify_mac("hight-cmac", b"image", tag[:4], key=KEY, tag_bytes=4)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("aes-128-ccm", {"nonce": bytes(6)}, "the nonce has 6 bytes; aes-128-ccm takes 7 to 13"),
        ("aes-128-ccm", {"tag_bytes": 5}, "takes 4, 6, 8, 10, 12, 14 or 16"),
        ("aes-128-ccm", {"tag_bytes": 0}, "the tag has 0 bytes"),
        ("aes-128-ccm", {"tag_bytes": "8"}, "tag_bytes is '8'; use 4, 6"),
        ("aes-128-ccm", {"data": bytes(2**16), "nonce": bytes(13)}, "65535 with a nonce of 13"),
        ("aes-128-gcm", {"nonce": b""}, "takes 1 or more"),
        ("aes-128-gcm", {"ad": "text"}, "the ad is of type str; pass bytes"),
        ("chacha20-poly1305", {}, "the key has 16 bytes; chacha20-poly1305 needs 32"),
        ("aes-128-cmac", {}, r"is a MAC; use mac\(\) and verify_mac\(\)"),
        ("ascon-hash256", {}, r"is a hash; use digest\(\)"),
        ("aes-128", {}, "gives no tag by itself; pass mode='ccm' or 'gcm' or 'eax'"),
        ("hight-cbc", {}, "gives no tag in cbc"),
        ("chacha20", {}, "use chacha20-poly1305$"),
        ("aes-128", {"mode": 5}, "the mode is 5; pass a name"),
    ],
)
def test_bad_input_names_what_is_allowed(name, change, message):
    with pytest.raises(InputError, match=message):
        roundsmith.seal(name, **{"data": b"", **PACKET, **change})


def test_a_construction_is_not_run_as_its_bare_primitive():
    with pytest.raises(InputError, match=r"use seal\(\) and unseal\(\)"):
        roundsmith.encrypt("chacha20-poly1305", b"", key=bytes(32), nonce=NONCE)
    with pytest.raises(InputError, match=r"use digest\(\)"):
        roundsmith.permute("ascon-hash256", bytes(40))
    with pytest.raises(InputError, match="name aes-128 for single blocks"):
        roundsmith.encrypt("aes-128-cbc", bytes(16), key=KEY)


def test_the_key_schedule_runs_once_for_a_message(monkeypatch):
    from roundsmith.gen.describe import execute

    def encrypt(block, key):
        return [block[0].rol(9) + key[0]]

    cipher, runs, real = (
        BlockCipher(encrypt, word_bits=64, block_words=1, key_words=1),
        [],
        execute._runner,
    )
    monkeypatch.setattr(execute, "_runner", lambda *given: runs.append(given) or real(*given))
    counts = []
    for length in (8, 800):
        runs.clear()
        roundsmith.mac(cipher, bytes(length), key=bytes(8), mode="cmac")
        counts.append(len(runs))
    assert counts[0] == counts[1] > 0
