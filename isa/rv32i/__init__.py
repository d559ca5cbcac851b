"""RV32I, the base 32-bit RISC-V instruction set."""
