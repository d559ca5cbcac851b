"""Each likely mistake in a mode is bad input, at its own line and with a mend."""

import re
import textwrap

import pytest

from roundsmith import InputError, Options
from roundsmith.gen.driver.jobs import plan

SOUND = """\
from roundsmith import *
F = BinaryField(1 << 64 | 27)
def tag(cipher, packet, text):
    y = cipher(packet.nonce)
    for block in (packet.ad + text + Bytes.of(text.length, 8)).blocks(8):
        y = cipher(y ^ block)
    return y
def seal(cipher, packet):
    y, m = cipher(packet.nonce), packet.input
    whole, rest = m.whole_blocks(8)
    pass
    packet.write(m ^ cipher.keystream(packet.nonce))
    return tag(cipher, packet, packet.written)
def open(cipher, packet):
    t = tag(cipher, packet, packet.input)
    packet.write(packet.input ^ cipher.keystream(packet.nonce))
    return t
mode = Aead(seal, open, block_bytes=8, nonce_bytes=8)
"""
FREE_LINE, SEAL, OPEN, LAST = 11, 8, 14, 18
LOOP = "for b in m.blocks(8): "

# The mistake lies in the last line of each.
STATEMENTS = {
    "m.length * 65537": "can pass 2**64 - 1",
    "m.length * 2**16 + 2**16": "can pass 2**64 - 1",
    "(m.length - 1) // 2 * 2**18": "can pass 2**64 - 1",
    "choose(m.length > 3, 1, m.length) * 2**17": "can pass 2**64 - 1",
    "packet.nonce.length * 2**61": "can pass 2**64 - 1",
    "y ^ 1": "use Bytes.of(number, size)",
    "y << 1": "use apply(), plus() or a field",
    "y.rol(1)": "use apply(), plus() or a field",
    "~y": "XOR it with",
    "y[0]": "s[i : i + 1]",
    "y[:1] = b'a'": "join slices",
    "b''.join([y, y])": "join strings with +",
    "int.from_bytes(y)": "Python cannot have its bytes",
    "y == y": "return the tag",
    "y ^ y[:4]": "extend it with resize()",
    "m ^ y": "cut it with whole_blocks()",
    "len(m)": "use resize(size)",
    "Bytes('00')": "bytes.fromhex",
    "Bytes(8 - rest.length)": "Bytes(16)[:length]",
    "b'0' * (8 - rest.length)": "Bytes(16)[:length]",
    "if rest.length == 0: pass": "use choose(test, a, b)",
    "range(m.length)": "blocks() in place of range()",
    "-m.length % 8": "(n - length % n) % n",
    "m.length // 3": "use a power of two",
    "(m.length > 0) | (rest.length > 0)": "a + b for either test",
    "m.length.to_bytes(8)": "Bytes.of(number, size)",
    "choose(y, y, y)": "can test only lengths",
    "choose(m.length > 0, m, y)": "choose between the results",
    "cipher(m)": "use resize(size)",
    "cipher(y[:4])": "give block_bytes",
    "cipher.decrypt(y)": "only forwards",
    "cipher(y, key=y)": "has one key",
    "cipher.keystream(y)[:8]": "packet.write(message ^ keystream)",
    "cipher(y ^ cipher.keystream(y))": "cipher(counter)",
    "packet.key": "derive a secret",
    "packet.tag": "only open is given a tag",
    "packet.output = m": "written and write()",
    "F.add(y, y)": "their XOR",
    "y.apply(lambda s: s)": "takes a Permutation",
    "*others, last = m.blocks(8)": "use last_block()",
    "m.blocks(8)[-1]": "last_block()",
    "while True: y = cipher(y)": "check that this loop ends",
    "for i, b in enumerate(m.blocks(8)): y = cipher(y ^ Bytes.of(i // 999, 8))": "`i` changes",
    f"z = []\n{LOOP}z.append(cipher(b))": "`z` changes",
    f"{LOOP}break": "let it run to its end",
    f"{LOOP}y += b": "Bytes of one fixed size",
    f"{LOOP}z = cipher(b)\ncipher(z)": "read that variable in the loop",
    f"z = y\n{LOOP}z, y = y, cipher(y ^ b)\ncipher(z)": "read that variable in the loop",
    f"{LOOP}packet.write(b ^ y)": "cut the rest off with whole_blocks()",
    f"{LOOP}\n    for c in b.blocks(4): pass": "move it out",
    f"{LOOP}y = y.apply(Permutation(list, word_bits=64, state_words=1))": "outside the function",
}
EDITS = [
    ("return t\n", "return t, t\n", OPEN, "output goes to packet.write()"),
    ("packet.ad + ", "", OPEN, "pass all of the associated data"),
    ("+ text +", "+ text.whole_blocks(8)[0] +", OPEN, "last byte of the message"),
    ("y = cipher(packet.nonce)\n", "y = Bytes(8)\n", OPEN, "pass all of the nonce"),
    ("packet.written)", "packet.input)", 5, "read packet.written"),
    ("packet.write(m ^", "packet.write(whole ^", SEAL, "write just as many"),
    ("(seal, open", "(seal, seal", SEAL, "open does not undo seal"),
    ("def open", "def unseal", LAST, "define your own"),
    ("1 << 64 | 27", "27", 2, "a multiple of 32"),
    ("=8)", "=8, tag_bytes=16)", LAST, "lower it"),
    ("=8)", "=8, key_bytes=16)", LAST, "over a Permutation"),
    ("=8)", "=8, over='hight')", LAST, "built_in_cipher(name)"),
    ("=8)", "=8, vectors=[Vector(input='', cipher=F)])", LAST, "its cipher by name"),
    ("=8)", "=8, longest=lambda n: -1)", LAST, "return a number of bytes"),
    ("=8)", "=8, cautions=['a */ b'])", LAST, "one line"),
    ("=8)", "=range(8, 8))", LAST, "a range or a list"),
]
MAC = """\
from roundsmith import *
def mac(cipher, packet):
    m = packet.input
    x = y = z = Bytes(8)
    for block in ({}).blocks(8):
        {}
    return cipher(y)
mode = Mac(mac)
"""
CHAINED = "y = cipher(y ^ block)"


@pytest.fixture
def refused(tmp_path):
    def check(source, line, mend):
        (path := tmp_path / "mine.py").write_text(source)
        with pytest.raises(
            InputError, match=f"^{re.escape(f'{path}:{line}: ')}.*{re.escape(mend)}"
        ):
            plan("crax-s-10", "c", "small", Options(mode=path))[0].compile()

    return check


def test_the_mode_is_sound_before_a_mistake_is_put_in(tmp_path):
    (path := tmp_path / "mine.py").write_text(SOUND)
    assert plan("crax-s-10", "c", "small", Options(mode=path))[0].construction.tag_size == 8


@pytest.mark.parametrize(
    "number",
    ["m.length * 2**16 + 65535", "m.length % 2**32 * 2**32", "(m + packet.ad).length * 2**15"],
)
def test_a_number_that_just_fits_64_bits(number, tmp_path):
    (path := tmp_path / "mine.py").write_text(SOUND.replace("pass", number))
    assert plan("crax-s-10", "c", "small", Options(mode=path))[0].construction.tag_size == 8


@pytest.mark.parametrize(("statement", "mend"), STATEMENTS.items())
def test_a_wrong_statement(statement, mend, refused):
    source = SOUND.replace("    pass", textwrap.indent(statement, "    "))
    refused(source, FREE_LINE + statement.count("\n"), mend)


@pytest.mark.parametrize(("old", "new", "line", "mend"), EDITS)
def test_a_wrong_design(old, new, line, mend, refused):
    assert old in SOUND
    refused(SOUND.replace(old, new, 1), line, mend)


def test_an_open_that_returns_the_given_tag(refused):
    source = SOUND.replace("return t\n", "return packet.tag\n").replace("=8)", "=8, tag_bytes=8)")
    refused(source, OPEN, "not packet.tag")


def test_a_value_that_takes_several_trips_to_be_read(refused):
    refused(
        MAC.format("m.whole_blocks(8)[0]", "x, y, z = y, cipher(y ^ z ^ block), x"),
        2,
        "does not treat all blocks alike",
    )


@pytest.mark.parametrize(
    "string", ["Bytes.of(m.length, 8) + m", "b'a' + m", "m + m", "m[:-1] + m[-1:]", "m[:3] + m[3:]"]
)
def test_a_mac_that_cannot_take_pieces(string, refused):
    refused(MAC.format(string, CHAINED), 2, "pass in_pieces=False")


def test_an_argument_that_the_permutation_does_not_take(tmp_path):
    over = "over=Permutation(lambda s: [s[0].rol(1)], word_bits=64, state_words=1), key_bytes=8"
    source = MAC.format("m", "y = cipher(y ^ block, 6)").replace("(mac)", f"(mac, {over})")
    (path := tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=r"mine.py:8: .*takes 1 positional argument"):
        plan(path, "c", "small", None)[0].compile()


def test_no_tag_is_longer_than_a_key_structure_can_record(tmp_path):
    source = MAC.format("m", CHAINED).replace("cipher(y)", "cipher(y).resize(300)")
    (path := tmp_path / "mine.py").write_text(source)
    construction = plan("crax-s-10", "c", "small", Options(mode=path))[0].construction
    assert construction.allowed("tag") == "4 to 255"
