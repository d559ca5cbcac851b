"""What to write instead, where Python itself refuses a mode's description."""

import re

_WORDS = "to shift, rotate or compute on a string, use apply(), plus() or a field"
KEYSTREAM_MENDS = {
    "Keystream": "a keystream serves only in packet.write(message ^ keystream)",
    "XoredMessage": "write it and read packet.written, or XOR one block with cipher(counter)",
}
_FOR_ATTRIBUTES = {
    "Underlying": "a mode runs its primitive only forwards, as in cipher(block) or keystream()",
    "Packet": "a packet has input, nonce, ad, key, tag, tag_length, written and write()",
    "Bytes": _WORDS,
    "Number": "to make a string of it, use Bytes.of(number, size)",
    "BinaryField": "it has multiply() and double(), and the sum of two elements is their XOR",
    "PrimeField": "it has add() and multiply()",
    **KEYSTREAM_MENDS,
}
_FOR_OPERANDS = {
    r"item assignment": "a string never changes; join slices, as in s[:1] + new + s[2:]",
    r"unary ~: 'Bytes'": 'XOR it with b"\\xff" * size',
    r"Bytes found": "join strings with +",
    r"for \*: .*'Bytes'": "repeat a string with +, and multiply in a field",
    r"'Bytes'": _WORDS,
    r"unary -: 'Number'": "a length is never negative; for padding, write (n - length % n) % n",
    r"[&|]=?: .*'Number'": "use % for low bits; a + b for either test, choose(a, b, 0) for both",
    r"'Number' object is not callable": "drop the brackets",
    r"'Number'": "a length has +, -, *, //, % and comparisons",
    **KEYSTREAM_MENDS,
    r"'generator'": "blocks() serves only a for loop; cut the last one off with last_block()",
    r"Underlying.* keyword": "the primitive has one key, and takes its arguments by position",
}


def mend_for(error: BaseException) -> str | None:
    if isinstance(error, AttributeError):
        owner = re.match(r"(?:property '\w+' of )?'(\w+)' object", str(error))
        return owner and _FOR_ATTRIBUTES.get(owner[1])
    found = (mend for pattern, mend in _FOR_OPERANDS.items() if re.search(pattern, str(error)))
    return next(found, None) if isinstance(error, TypeError) else None
