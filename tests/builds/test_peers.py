"""Generated code exchanges messages both ways with Crypto++ and with Python's `cryptography`."""

import random
import subprocess
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pytest
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers import Cipher, aead, algorithms, modes
from cryptography.hazmat.primitives.cmac import CMAC

from support.building import EMULATORS, gcc, module, quietly, write
from support.tools import require

SUPPORT = Path(__file__).parents[1] / "support"
NAMES = [
    *(f"{c}-{mode}" for c in ("aes-128", "lea-128") for mode in ("cmac", "ccm", "gcm", "eax")),
    *("hight-cmac", "hight-eax", "chacha20-poly1305"),
]
IN_CRYPTOGRAPHY = ["aes-128-cmac", "aes-128-ccm", "aes-128-gcm", "chacha20-poly1305"]
USUAL_IN_ASSEMBLY = ["aes-128-ccm", "lea-128-gcm", "hight-eax", "aes-128-cmac", "chacha20-poly1305"]
OUR_END = {
    "aead": """
    if (p_set_key(&k, r->key.bytes, r->nonce.size, r->tag.size) != P_OK) return 0;
    if (r->opens)
        return p_open(&k, text, tag, text, size, r->nonce.bytes, r->ad.bytes, r->ad.size) == P_OK;
    return p_seal(&k, text, tag, text, size, r->nonce.bytes, r->ad.bytes, r->ad.size) == P_OK;
""",
    "mac": """
    if (p_set_key(&k, r->key.bytes, r->tag.size) != P_OK) return 0;
    return (r->opens ? p_verify(&k, tag, text, size) : p_mac(&k, tag, text, size)) == P_OK;
""",
}
OUR_MAIN = """
#include "exchange.h"
#include "p.h"

static int serve(request *r)
{
    p_key k;
    uint8_t *text = r->text.bytes, *tag = r->tag.bytes;
    size_t size = r->text.size;
%s}
"""


class Message(NamedTuple):
    key: bytes
    nonce: bytes
    ad: bytes
    text: bytes
    tag: bytes


def through_program(command, name, action, messages):
    """What becomes of each message; None if it is refused. exchange.h has the protocol."""
    lines = (" ".join([name, action, *(f"x{field.hex()}" for field in m)]) for m in messages)
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")

    def changed(message, reply):
        text, tag = (bytes.fromhex(word[1:]) for word in reply.split())
        return message._replace(text=text, tag=tag)

    pairs = zip(messages, done.stdout.splitlines(), strict=True)
    return [None if reply == "refused" else changed(message, reply) for message, reply in pairs]


def through_cryptography(name, action, messages):
    def served(message):
        try:
            text, tag = by_cryptography(name.rpartition("-")[2], action == "open", *message)
        except InvalidTag:
            return None
        return message._replace(text=text, tag=tag)

    return [served(message) for message in messages]


def by_cryptography(mode, opens, key, nonce, ad, text, tag):
    size = len(tag)
    if mode == "cmac":  # its own check takes only whole tags
        mac = CMAC(algorithms.AES(key))
        mac.update(text)
        right = mac.finalize()[:size]
        if opens and right != tag:
            raise InvalidTag
        return text, right
    if mode == "gcm":  # as does AESGCM
        cipher = Cipher(algorithms.AES(key), modes.GCM(nonce, tag if opens else None, size))
        context = cipher.decryptor() if opens else cipher.encryptor()
        context.authenticate_additional_data(ad)
        return context.update(text) + context.finalize(), tag if opens else context.tag[:size]
    box = aead.AESCCM(key, size) if mode == "ccm" else aead.ChaCha20Poly1305(key)
    if opens:
        return box.decrypt(nonce, text + tag, ad), tag
    sealed = box.encrypt(nonce, text, ad)
    return sealed[:-size], sealed[-size:]


@pytest.fixture(scope="module")
def cryptopp(tmp_path_factory):
    require("g++")
    if not Path("/usr/include/cryptopp").exists():
        require("libcrypto++-dev")
    folder = tmp_path_factory.mktemp("cryptopp")
    quietly(folder, "g++", SUPPORT / "cryptopp_peer.cpp", "-lcryptopp", "-o", "peer")
    return partial(through_program, [folder / "peer"])


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    @cache
    def build(name, target):
        folder, compiled = tmp_path_factory.mktemp("ours"), module(name, target, "fast")
        emulator = [EMULATORS[target]] if target != "c" else []
        require(*emulator)
        write(folder, compiled, main_c=OUR_MAIN % OUR_END[compiled.construction.kind])
        sources = ["main.c", "p.S", "-static"] if emulator else ["main.c", "p.c"]
        quietly(folder, *gcc(target), f"-I{SUPPORT}", *sources, "-o", "program")
        return partial(through_program, [*emulator, folder / "program"])

    return build


def messages_for(name, least_nonce=1):
    """Messages around the ends of blocks and of seeded lengths, with every length of tag."""
    construction, generator = module(name, "c", "fast").construction, random.Random(name)
    nonces = [n for n in construction.nonce_lengths[:40] if n >= least_nonce] or [0]
    tags, has_ad = construction.tag_lengths, construction.kind == "aead"
    lengths = [0, 0, 1, 7, 8, 15, 16, 17, 32, 63, 64, 65, *generator.sample(range(1200), 20)]
    messages = []
    for at, length in enumerate(lengths):
        nonce = generator.choice(nonces) if at % 2 else construction.usual_lengths["nonce"]
        ad = generator.choice([0, 16, *generator.sample(range(300), 2)]) if at and has_ad else 0
        sizes = construction.key_bytes, nonce, ad, length
        messages.append(Message(*map(generator.randbytes, sizes), bytes(tags[at % len(tags)])))
    return messages


def exchange(name, messages, *ends):
    """Each end seals. The other opens that, and refuses it once a bit of the tag is changed."""
    for sender, receiver in (ends, ends[::-1]):
        sealed = sender(name, "seal", messages)
        assert None not in sealed
        forged = [each._replace(tag=each.tag[:-1] + bytes([each.tag[-1] ^ 1])) for each in sealed]
        received = [each and each.text for each in receiver(name, "open", sealed + forged)]
        assert received == [each.text for each in messages] + [None] * len(forged)


def builds(names):
    return [
        pytest.param(name, target, marks=[] if is_usual else [pytest.mark.exhaustive])
        for name in names
        for target, is_usual in (("c", True), ("aarch64", name in USUAL_IN_ASSEMBLY))
    ]


@pytest.mark.parametrize(("name", "target"), builds(NAMES))
def test_with_cryptopp(name, target, ours, cryptopp):
    exchange(name, messages_for(name), ours(name, target), cryptopp)


@pytest.mark.parametrize(("name", "target"), builds(IN_CRYPTOGRAPHY))
def test_with_cryptography(name, target, ours):
    messages = messages_for(name, least_nonce=8 if name.endswith("gcm") else 1)
    exchange(name, messages, ours(name, target), through_cryptography)


def test_ends_that_differ_are_noticed(ours):
    with pytest.raises(AssertionError):
        exchange(
            "aes-128-ccm",
            messages_for("aes-128-ccm"),
            ours("lea-128-ccm", "c"),
            through_cryptography,
        )
