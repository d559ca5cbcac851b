"""A file holds what --only names, as the linker and the C compiler see it."""

import pytest

from roundsmith import InputError, Options
from support.building import DESCRIPTIONS, gcc, module, quietly, symbols, write

BLOCK = DESCRIPTIONS / "speck_32_64.py"
PERMUTATION = DESCRIPTIONS / "arx_permutation.py"
STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic")


@pytest.mark.parametrize(
    ("cipher", "build", "only", "added"),
    [
        (BLOCK, "c fast", "ctr", "set_encrypt_key"),
        (BLOCK, "c small", "ctr_update wipe_state", "set_encrypt_key ctr_init"),
        (BLOCK, "c small cbc", "decrypt selftest", "set_decrypt_key"),
        (BLOCK, "avr small", "decrypt_blocks", "set_decrypt_key"),
        (BLOCK, "cortex-m4 fast cbc", "encrypt wipe_key", "set_encrypt_key"),
        (BLOCK, "rv32i fault-hardened", "encrypt decrypt", "set_encrypt_key set_decrypt_key"),
        (BLOCK, "cortex-m3 masked", "encrypt", "set_encrypt_key set_encrypt_key_shares"),
        ("chacha20", "c small", "xor", "set_encrypt_key"),
        (PERMUTATION, "c small", "inverse", ""),
    ],
)
def test_a_file_exports_what_was_named_and_what_that_needs(cipher, build, only, added, tmp_path):
    target, variant, *mode = build.split()
    options = Options(mode=mode[0] if mode else None, only=tuple(only.split()))
    made, wanted = module(cipher, target, variant, options=options), f"{only} {added}".split()
    uses = "".join(f"    (void (*)(void))p_{name},\n" for name in wanted)
    random = "void p_random(uint8_t *to, size_t length) { (void)to; (void)length; }\n"
    caller = f'#include "p.h"\nvoid (*used[])(void) = {{\n{uses}}};\n'
    write(tmp_path, made, main_c=caller + (random if made.uses_random else ""))
    quietly(tmp_path, *gcc(target), *STRICT, "-ffreestanding", "-c", made.source_name, "main.c")
    quietly(tmp_path, *gcc(target), "-nostdlib", "-Wl,--entry=0", "p.o", "main.o", "-o", "program")
    quietly(
        tmp_path,
        *gcc(target, driver="g++"),
        *STRICT,
        "-ffreestanding",
        "-fsyntax-only",
        "-xc++",
        "main.c",
    )
    exported = {
        name
        for name, symbol in symbols(tmp_path / "p.o").items()
        if (symbol["st_info"]["bind"], symbol["st_info"]["type"]) == ("STB_GLOBAL", "STT_FUNC")
    }
    # Each function has a second name, which ties it to its header.
    plain = {name for name in exported if made.fingerprint not in name}
    assert plain == {f"p_{name}" for name in wanted}
    assert len(exported) == 2 * len(plain)


def test_the_function_that_serves_nothing_is_one_that_was_named():
    with pytest.raises(InputError, match=r"^update serves no function .* add one of hash, final"):
        module("ascon-hash256", "c", options=Options(only=("update",)))
