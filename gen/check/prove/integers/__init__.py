"""Proves integer products, and remainders of them, as polynomials. Gates cannot do that."""
