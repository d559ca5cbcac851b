"""The Cortex-M figures of Seo et al. (2021), Table 3, without look-up tables."""

from roundsmith.kernels.entry import Published

_TITLE = "Secure HIGHT Implementation on ARM Processors"

# `fast` faces the table's best comparable row.
PUBLISHED = (
    Published("cortex-m4", "task-parallel", "set_encrypt_key", 18, 116, _TITLE),
    Published("cortex-m4", "task-parallel", "encrypt", 76, 348, _TITLE),
    Published("cortex-m4", "task-parallel", "decrypt", 71, 332, _TITLE),
    Published("cortex-m4", "task-data-parallel", "set_encrypt_key", 49, 160, _TITLE),
    Published("cortex-m4", "task-data-parallel", "encrypt_blocks", 56, 592, _TITLE),
    Published("cortex-m4", "task-data-parallel", "decrypt_blocks", 55, 544, _TITLE),
    Published("cortex-m4", "data-parallel", "set_encrypt_key", 142, 196, _TITLE),
    Published("cortex-m4", "data-parallel", "encrypt_blocks", 145, 596, _TITLE),
    Published("cortex-m4", "data-parallel", "decrypt_blocks", 145, 548, _TITLE),
    Published("cortex-m4", "fast", "set_encrypt_key", 18, 116, _TITLE),
    Published("cortex-m4", "fast", "encrypt", 76, 348, _TITLE),
    Published("cortex-m4", "fast", "decrypt", 71, 332, _TITLE),
    Published("cortex-m4", "fast", "encrypt_blocks", 56, 592, _TITLE),
    Published("cortex-m4", "fast", "decrypt_blocks", 55, 544, _TITLE),
    Published("cortex-m4", "fast", "ctr", 56, None, _TITLE),  # its two-block ECB figure
    Published("cortex-m3", "fast", "set_encrypt_key", 37, 316, _TITLE),
    Published("cortex-m3", "fast", "encrypt", 258, 344, _TITLE),
    Published("cortex-m3", "fast", "decrypt", 287, 384, _TITLE),
)
