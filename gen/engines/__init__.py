"""Engines run the primitive on independent blocks: one by one, in SIMD lanes, or in bit slices."""
