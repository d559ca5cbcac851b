"""How Capstone reads Thumb-2. The checks share this, and nothing with the compiler's tables."""

import capstone

DECODER = (capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
REGISTERS = (*(f"r{number}" for number in range(13)), "sp", "lr")
ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
