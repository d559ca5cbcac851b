"""The 8-bit AVR instruction set."""
