"""Bits as XORs of atoms, on which the rest of the algebra is built."""
