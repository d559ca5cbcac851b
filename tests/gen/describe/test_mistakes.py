"""Each mistake in a description is reported at its line, which `# here` marks."""

import pytest

from roundsmith.gen.describe import recording
from roundsmith.gen.errors import InputError
from support.kernels import trace_file

ROUND = """
def encrypt(block, key):
    x, y = block
    for i in rounds(3):
        {}  # here
        x, y = y, x ^ key[0]
    return [x, y]
cipher = BlockCipher(encrypt, word_bits=32, block_words=2, key_words=1)
"""
RESULT = """
def permute(s):  # here
    return {}
cipher = Permutation(permute, word_bits=32, state_words=2)
"""
DECLARATION = """
def f(block, key):
    return [block[0] ^ key[0]]
sizes = dict(word_bits=8, block_words=1, key_words=1)
answer = dict(key="01", input="02", output="03")
{}  # here
"""


@pytest.fixture
def complaint(tmp_path):
    """The error for a file, once its place has proved right."""

    def run(source):
        source = f"from roundsmith import *\n{source}"
        path = tmp_path / "mine.py"
        path.write_text(source)
        with pytest.raises(InputError) as raised:
            trace_file(path, "mine")
        line = source[: source.index("# here")].count("\n") + 1
        place, _, message = str(raised.value).partition(": ")
        assert place == f"{path}:{line}"
        assert "\n" not in message
        return message

    return run


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("x += y.resize(16)", "mixed widths: 32 and 16"),
        ("if x & 1: y = ~y", "cannot depend on a secret"),
        ("y ^= x == 0", "cannot depend on a secret"),
        ("y ^= max(x, y)", "cannot depend on a secret"),
        ("y ^= [1, 2][x & 1]", "use Table"),
        ("y ^= key[x & 0]", "use Table"),
        ("y ^= {0: 1}[x]", "use Table"),
        ("y ^= int(x)", "not a Python int"),
        ("y = y.rol(y)", "cannot invert this `rol_by`"),
        ("y ^= x << y", "too far to shift 32 bits; mask it"),
        ("y ^= 1 << x", "has no width to shift within"),
        ("y ^= x << 32", "use 0 to 31"),
        ("y ^= x >> -1", "use 0 to 31"),
        ("y *= x", "cannot invert this `mul`"),
        ("y ^= x % 65537", "power of two"),
        ("y ^= x // 2", "words have no /"),
        ("y ^= 1 << 32", "does not fit in 32 bits"),
        ("y ^= 0.5", "is a float"),
        ("y ^= key", "is a list"),
        ("y ^= Table([1, 2])[x]", "mask the index"),
        ("y ^= Table([1, 256])[x.resize(8) & 1]", "does not fit in 8 bits"),
        ("Table([])", "at least one entry"),
        ("Table([-1])", "negative"),
        ("Table(key)", "a table entry is a secret"),
        ("Table([1], bits=0)", "use 1 to 64 bits"),
        ("split(x, 5)", "no whole number of parts"),
        ("x.resize(65)", "use 1 to 64 bits"),
        ("x[32]", "has no bit 32"),
        ("x[y]", "index is a secret"),
        ("x[7:4]", "slice has no bits"),
        ("x[0] = y[0]", "cannot be changed in place"),
        ("x ^= y[0]", "mixed widths: 32 and 1"),
        ("a, b = x", "not iterable"),
        ("len(x)", "has no len"),
        ("x.permute(range(1, 33))", "lacks 0; list each of 0 to 31 once"),
        ("x.permute([0] * 32)", "lacks 1"),
        ("x.permute(range(16))", "has 16 entries"),
        ("x.permute({n: 31 - n for n in range(32)})", "not a dict"),
        ("y ^= (5).rol(1)", "use constant(value, bits)"),
        ("y ^= f'{x:b}'.count('1')", "not a Python int"),
        ("print(x); y ^= int(x)", "call cipher.run()"),
        ("split(x, 64)", "cannot split"),
        ("split(5, 8)", "takes a word"),
        ("split(x, 8, 'network')", "'little' or 'big'"),
        ("join([x, y, x])", "joined width is 96"),
        ("join([x, 0])", "constant("),
        ("join(x, y)", "one list of words"),
        ("constant(256, 8)", "does not fit"),
        ("rounds(x)", "number of rounds is a secret"),
        ("rounds(2.5)", "is a float"),
        ("x &= y", "cannot invert this `and` in round 2; pass decrypt="),
        ("x >>= 1", "cannot invert this `shr`"),
        ("x ^= x.rol(1)", "cannot invert this `xor`"),
        ("x = Table([0, 1, 1, 3])[x & 3]", "cannot invert this `lookup`"),
        ("y ^= key[i]", "IndexError"),
        ("y ^= z", "NameError"),
        ("x = x.rotl(1)", "AttributeError"),
        ("(again := lambda: again())()", "RecursionError"),
        ("raise SystemExit", "SystemExit"),
        ("raise ValueError('one\\ntwo')", "ValueError: one two"),
        ("x = = y", "SyntaxError"),
    ],
)
def test_a_mistake_in_a_round(complaint, statement, expected):
    assert expected in complaint(ROUND.format(statement))


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("None", "returns no list"),
        ("s[0]", "returns no list"),
        ("s[:1]", "returns 1 words"),
        ("[s[0], 0]", "result 1 of this function is int"),
        ("[s, s]", "result 0 of this function is list"),
        ("[s[0], s[1].resize(8)]", "result 1 of this function is 8 bits"),
        ("__import__('itertools').cycle(s)", "return a list of 2 words"),
    ],
)
def test_wrong_results(complaint, result, expected):
    assert expected in complaint(RESULT.format(result))


@pytest.mark.parametrize(
    ("declaration", "expected"),
    [
        ("BlockCipher(f, **sizes | dict(word_bits=65))", "word_bits is 65"),
        ("BlockCipher(f, **sizes | dict(word_bits=4))", "makes 4 bits"),
        ("BlockCipher(f, **sizes | dict(key_words=0))", "key_words is 0"),
        ("BlockCipher(f, **sizes | dict(block_words=513))", "from 1 to 512"),
        ("BlockCipher(f, **sizes, byte_order='be')", "'little' or 'big'"),
        ("BlockCipher(f, word_bits=8)", "block_words"),
        ("BlockCipher([], **sizes)", "pass the function itself"),
        ("BlockCipher(f, **sizes, decrypt=f, forward_only=True)", "drop one"),
        ("StreamCipher(f, **sizes | dict(word_bits=64))", "12-byte nonce"),
        ("BlockCipher(f, **sizes, vectors=[answer])", "list of Vector"),
        ("BlockCipher(f, **sizes, vectors=Vector(**answer))", "list of Vector"),
        ("StreamCipher(f, **sizes, vectors=[Vector(**answer)])", "nonce has 0 bytes; it needs 12"),
        ("cipher = BlockCipher(lambda b, k: [k[0]], **sizes)", "drops part of the block"),
        ("cipher = BlockCipher(lambda block: block, **sizes)", "TypeError"),
        ("cipher = BlockCipher(f, decrypt=lambda b, k: b, **sizes)", "does not undo"),
        ("a, b = BlockCipher(f, **sizes), BlockCipher(f, **sizes)", "defines a, b"),
        ("cipher = f", "defines no cipher"),
        ("CipherFamily([BlockCipher(f, **sizes)])", "needs a dict of ciphers"),
        ("CipherFamily({'a': f})", "member 'a' is of type function"),
        ("CipherFamily({'?': BlockCipher(f, **sizes)})", "use ASCII letters"),
        ("CipherFamily(dict.fromkeys(('a-b', 'A/B'), BlockCipher(f, **sizes)))", "two members"),
        ("BlockCipher(f, **sizes).run([1, 2], [3])", "list of 1 integers of 8 bits"),
        ("BlockCipher(f, **sizes).run([256], [3])", "does not fit in 8 bits"),
        ("import no_such_module", "ModuleNotFoundError"),
    ],
)
def test_a_mistake_outside_the_functions(complaint, declaration, expected):
    assert expected in complaint(DECLARATION.format(declaration))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"key": "0102"}, "key has 2 bytes; it needs 1"),
        ({"input": "0x02"}, "input is not a string of hex"),
        ({"output": b"\x03"}, "output is not a string of hex"),
        ({"input": ""}, "input has 0 bytes"),
        ({"input": "0202"}, "output has 1 bytes; it needs 2"),
        ({"counter": -1}, "counter is -1"),
    ],
)
def test_a_malformed_vector(complaint, change, expected):
    declaration = f"BlockCipher(f, **sizes, vectors=[Vector(**answer | {change})])"
    assert f"vector 0's {expected}" in complaint(DECLARATION.format(declaration))


def test_a_word_kept_from_another_call(complaint):
    source = """
kept = []
def encrypt(block, key):
    kept.append(key[0].rol(1))
    return [block[0] ^ kept[0]]  # here
cipher = BlockCipher(encrypt, decrypt=encrypt, word_bits=8, block_words=1, key_words=1)
"""
    assert "kept from another call" in complaint(source)


def test_a_null_byte_in_the_file(tmp_path):
    path = tmp_path / "binary.py"
    path.write_bytes(b"\0")
    with pytest.raises(InputError, match=r"binary\.py:1: "):
        trace_file(path, "binary")


def test_an_endless_loop_is_refused(complaint):
    assert "more than 200,000 operations" in complaint(ROUND.format("while True: x += y"))


def test_empty_rounds_count_towards_the_limit(complaint, monkeypatch):
    monkeypatch.setattr(recording, "MAX_OPERATIONS", 100)
    assert "more than 100 operations" in complaint(ROUND.format("for _ in rounds(10**30): pass"))
