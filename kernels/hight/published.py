"""The Cortex-M figures of Seo et al. (2021), Table 3, without look-up tables."""

from roundsmith.kernels.entry import Published

_TITLE = "Secure HIGHT Implementation on ARM Processors"

# Target, variant, function, cycles a byte, code bytes. `fast` faces the best comparable row.
_ROWS = (
    ("cortex-m4", "task-parallel", "set_encrypt_key", 18, 116),
    ("cortex-m4", "task-parallel", "encrypt", 76, 348),
    ("cortex-m4", "task-parallel", "decrypt", 71, 332),
    ("cortex-m4", "task-data-parallel", "set_encrypt_key", 49, 160),
    ("cortex-m4", "task-data-parallel", "encrypt_blocks", 56, 592),
    ("cortex-m4", "task-data-parallel", "decrypt_blocks", 55, 544),
    ("cortex-m4", "data-parallel", "set_encrypt_key", 142, 196),
    ("cortex-m4", "data-parallel", "encrypt_blocks", 145, 596),
    ("cortex-m4", "data-parallel", "decrypt_blocks", 145, 548),
    ("cortex-m4", "fast", "set_encrypt_key", 18, 116),
    ("cortex-m4", "fast", "encrypt", 76, 348),
    ("cortex-m4", "fast", "decrypt", 71, 332),
    ("cortex-m4", "fast", "encrypt_blocks", 56, 592),
    ("cortex-m4", "fast", "decrypt_blocks", 55, 544),
    ("cortex-m4", "fast", "ctr", 56, None),  # the table has no plain CTR: this is two-block ECB
    ("cortex-m3", "fast", "set_encrypt_key", 37, 316),
    ("cortex-m3", "fast", "encrypt", 258, 344),
    ("cortex-m3", "fast", "decrypt", 287, 384),
)

PUBLISHED = tuple(Published(*row, _TITLE) for row in _ROWS)
