"""The built-in ciphers, modes and constructions, by name."""

from . import (
    aes,
    ascon,
    ccm,
    chacha20,
    cham,
    cmac,
    crax,
    eax,
    gcm,
    hight,
    lea,
    poly1305,
    simon,
    simpira,
    speck,
)
from .common.entry import Entry, ModeEntry

CIPHERS: dict[str, Entry] = {
    entry.name: entry
    for family in (hight, lea, cham, speck, simon, crax, chacha20, aes, simpira, ascon)
    for entry in family.ENTRIES
}
BLOCK_MODES: dict[str, ModeEntry] = {
    entry.name: entry for entry in (cmac.ENTRY, ccm.ENTRY, gcm.ENTRY, eax.ENTRY)
}
CONSTRUCTIONS: dict[str, ModeEntry] = {
    entry.name: entry for entry in (poly1305.ENTRY, *ascon.CONSTRUCTIONS)
}
