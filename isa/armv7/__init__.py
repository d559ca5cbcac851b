"""ARMv7-A: the Thumb-2 back end, with NEON."""
