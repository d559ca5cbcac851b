"""Turns a compiled module into files, and writes them."""
