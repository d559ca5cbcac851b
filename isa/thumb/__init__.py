"""Thumb-2, for Cortex-M3 and Cortex-M4."""
