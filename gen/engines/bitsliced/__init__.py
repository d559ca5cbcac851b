"""Bit slices, plain or in two shares: each register holds one bit of 32 blocks."""
