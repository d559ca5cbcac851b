"""Simpira is defined by AES-NI, so the references' round must be the real instruction."""

import platform
import random
import subprocess
from pathlib import Path

import pytest

from roundsmith.kernels.aes import reference
from support.tools import require

DEBIAN_PYTHON = "/usr/bin/python3"
ROUND = """
import ctypes, sys
from peachpy import Argument, ptr
from peachpy.x86_64 import *

state, key = Argument(ptr(), name="state"), Argument(ptr(), name="key")
with Function("aes_round", (state, key), target=uarch.default + isa.aes) as function:
    registers = [GeneralPurposeRegister64(), GeneralPurposeRegister64()]
    for register, argument, vector in zip(registers, (state, key), (xmm0, xmm1)):
        LOAD.ARGUMENT(register, argument)
        MOVDQU(vector, [register])
    AESENC(xmm0, xmm1)
    MOVDQU([registers[0]], xmm0)
    RETURN()
run = function.finalize(abi.detect()).encode().load()
for line in sys.stdin:
    buffers = [ctypes.create_string_buffer(bytes.fromhex(word), 16) for word in line.split()]
    run(*map(ctypes.addressof, buffers))
    print(buffers[0].raw.hex())
"""


def test_the_reference_round_is_aesenc():
    if platform.machine() != "x86_64" or " aes " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no AES-NI")
    if not Path("/usr/lib/python3/dist-packages/peachpy").exists():
        require("python3-peachpy")
    generator = random.Random(0)
    inputs = [(generator.randbytes(16), generator.randbytes(16)) for _ in range(200)]
    lines = "".join(f"{state.hex()} {key.hex()}\n" for state, key in inputs)
    theirs = subprocess.check_output([DEBIAN_PYTHON, "-I", "-c", ROUND], input=lines, text=True)
    assert theirs.split() == [reference.full_round(*each).hex() for each in inputs]
