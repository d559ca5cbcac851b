"""What each kind of cipher exports when no mode is named."""

from ..program.mode import Mode
from . import blocks, counter, keys, streaming

OWN_INTERFACES = (
    Mode(
        name="",
        summary="single blocks, ECB and counter mode",
        kind="block",
        entry_points=(
            *(keys.SET_ENCRYPT_KEY, blocks.ENCRYPT, blocks.ENCRYPT_BLOCKS, counter.CTR),
            *(keys.SET_DECRYPT_KEY, blocks.DECRYPT, blocks.DECRYPT_BLOCKS),
            *(streaming.CTR_INIT, streaming.CTR_UPDATE),
            *(keys.WIPE_KEY, keys.WIPE_DECRYPT_KEY, streaming.WIPE_STATE),
        ),
        self_tests=(("ctr",), ("encrypt", "encrypt_blocks"), ("decrypt", "decrypt_blocks")),
        cautions=(
            "Counter mode does not authenticate: changes to a message go unnoticed without a MAC.",
            "Never use a counter value twice under one key, even across resets.",
        ),
        state_bytes=streaming.counter_state_bytes,
    ),
    Mode(
        name="",
        summary="a message XORed with the keystream",
        kind="stream",
        entry_points=(
            *(keys.SET_ENCRYPT_KEY, counter.XOR, streaming.XOR_INIT, streaming.XOR_UPDATE),
            *(keys.WIPE_KEY, streaming.WIPE_STATE),
        ),
        self_tests=(("xor",),),
        cautions=(
            "This cipher does not authenticate: changes to a message go unnoticed without a MAC.",
            "Never use a nonce and counter twice under one key, even across resets.",
        ),
        state_bytes=streaming.nonce_state_bytes,
    ),
    Mode(
        name="",
        summary="the permutation of a state in place",
        kind="permutation",
        entry_points=(blocks.PERMUTE, blocks.INVERSE),
        self_tests=(("permute",), ("inverse",)),
        cautions=("A permutation has no key: alone, it neither encrypts nor authenticates.",),
    ),
)
