"""Engines run the primitive on independent blocks: one by one, in vectors, or in bit slices."""
