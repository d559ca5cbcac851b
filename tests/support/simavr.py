"""Debian's simavr, as a second opinion on the AVR simulator."""

import ctypes
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from roundsmith.isa.avr.simulator.decode import RAMPZ, SPH, SPL, SREG
from support.tools import require

_PORTS = 0x20  # where the I/O registers lie among the data


@cache
def _library():
    with tempfile.TemporaryDirectory() as folder:
        built, source = f"{folder}/lend.so", Path(__file__).with_suffix(".c")
        subprocess.run(["gcc", "-shared", "-fPIC", source, "-lsimavr", "-o", built], check=True)
        library = ctypes.CDLL(built)
    library.make_core.restype, library.advance.restype = ctypes.c_void_p, ctypes.c_long
    return library


def data_space(core, size):
    """The first `size` bytes that simavr would hold in the state of `core`."""
    memory = core.memory
    data = memory.ram[:size]
    data[:32] = core.state[:32]
    data[_PORTS + SPH], data[_PORTS + SPL] = divmod(memory.stack_pointer, 256)
    data[_PORTS + SREG], data[_PORTS + RAMPZ] = memory.status, memory.flash_page
    return data


class Simavr:
    def __init__(self, device):
        require("gcc", "simavr")  # and libsimavr-dev
        self._core = ctypes.c_void_p(_library().make_core(device.name.encode()))

    def burn(self, address, code):
        _library().burn(self._core, address, bytes(code), len(code))

    def advance(self, data, start, *, stop=1, steps=10**8):
        """Runs on `data` in place. Returns the cycles, and the address that it came to."""
        shared, at = (ctypes.c_char * len(data)).from_buffer(data), ctypes.c_uint(start)
        arguments = shared, len(data), ctypes.byref(at), stop, ctypes.c_long(steps)
        return _library().advance(self._core, *arguments), at.value
