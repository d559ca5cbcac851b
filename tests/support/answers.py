"""Right answers in any mode, from a cipher's description."""

from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.driver.vectors import vector_modes


def encrypted(cipher, mode, key, text, iv=b"", counter=0):
    """The output in the mode that files of vectors call `mode`."""
    return oracle_for(cipher).example(vector_modes()[mode].signature, key, text, iv, counter).output
