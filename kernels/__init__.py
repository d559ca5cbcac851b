"""The built-in ciphers, by name."""

from roundsmith.kernels import chacha20, cham, crax, hight, lea, simon, speck
from roundsmith.kernels.entry import Entry

CIPHERS: dict[str, Entry] = {
    entry.name: entry
    for family in (hight, lea, cham, speck, simon, crax, chacha20)
    for entry in family.ENTRIES
}
