"""Passes that find and rebuild the layers that are linear over GF(2)."""
