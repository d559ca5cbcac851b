"""Published figures: Table 3 of the first paper, without look-ups; Tables 5 and 6 of the second."""

from ..common.entry import Published

_TITLE = "Secure HIGHT Implementation on ARM Processors"
_BACK = "Light-weight Block Cipher: HIGHT is Back!"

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
    Published("cortex-m4", "fault-2way", "encrypt", 143, 536, _TITLE),
    Published("cortex-m4", "fault-2way", "decrypt", 143, 520, _TITLE),
    Published("cortex-m4", "fault-4way", "encrypt", 688, 780, _TITLE),
    Published("cortex-m4", "fault-4way", "decrypt", 688, 784, _TITLE),
    Published("cortex-m4", "fault-4way", "ctr", 660, 1864, _TITLE),
    Published("avr", "fast", "encrypt", 216, 254, _BACK),
    Published("avr", "ram-tables", "encrypt", 216, 254, _BACK),
    Published("avr", "flash-tables", "encrypt", 232, 254, _BACK),  # 766 with its tables
    Published("avr", "no-tables", "encrypt", 320, 248, _BACK),
    Published("avr", "ram-tables-otf", "encrypt", 325, None, _BACK),
    Published("avr", "ram-tables-otf", "decrypt", 334, None, _BACK),
    Published("avr", "flash-tables-otf", "encrypt", 357, None, _BACK),
    Published("avr", "flash-tables-otf", "decrypt", 366, None, _BACK),
    Published("avr", "no-tables-otf", "encrypt", 452, None, _BACK),
    Published("avr", "no-tables-otf", "decrypt", 461, None, _BACK),
)
