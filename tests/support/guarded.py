"""The toy block cipher, with a hand-written `encrypt` that detects faults."""

import re
from dataclasses import replace

from support import toy

_OK = "movw r0, #0xC33C\n    movt r0, #0x5AA5"
_ENCRYPT = f"""function toy_encrypt
    push {{r0-r2, r4}} /* @window */
    ldr r3, [r0]
    ldr r2, [r2]
    add r2, r3 @ first
    eor r2, r3, r2, ror #5
    ldr r0, [sp]
    ldr r4, [sp, #8]
    ldr r3, [r0]
    ldr r4, [r4]
    add r4, r3 @ second
    eor r4, r3, r4, ror #5
    cmp r2, r4 @ compare
    bne 1f
    str r2, [r1] @ release
    nop @ so that no burst takes both the store and the comparison
    ldr r1, [sp, #4]
    ldr r0, [r1] @ read back
    cmp r0, r4
    bne 1f
    {_OK}
2:  add sp, #12
    pop {{r4}}
    bx lr @ return
    udf #0; udf #0; udf #0; udf #0
1:  ldr r1, [sp, #4]
    movs r0, #0
    str r0, [r1] @ wipe
    b 2b
end toy_encrypt
"""


def module(edits=None, **changes):
    """`encrypt` is guarded; its setter and `ctr` only return a status."""
    returns = {line: f"{line}\n    {_OK}" for line in ("@ set", "@ advanced")}
    plain = toy.module("block.S", returns, status=True, **changes)
    source = re.sub(r"(?s)function toy_encrypt\n.*?end toy_encrypt\n", _ENCRYPT, plain.source)
    for old, new in (edits or {}).items():
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    header = plain.header.replace("void toy_", "uint32_t toy_")
    if changes.get("uses_random"):
        header += "void toy_random(uint8_t *buffer, size_t length);\n"
    return replace(plain, source=source, header=header)


def line_of(module, text):
    (line,) = (at for at, each in enumerate(module.source.split("\n"), 1) if text in each)
    return line
