"""Writes the C functions of a mode that is described in the language of modes."""
