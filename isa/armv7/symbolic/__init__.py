"""What the NEON instructions of ARMv7 do to terms."""
