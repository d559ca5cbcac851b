"""Roundsmith: describe a cipher once, and get verified assembly for small processors.

The names in `__all__` are the whole public interface. Everything else may change.
"""

from roundsmith.gen.api import bench, catalog, emit, verify
from roundsmith.gen.describe.ciphers import BlockCipher, Permutation, StreamCipher, Vector
from roundsmith.gen.describe.words import Table, Word, constant, join, rounds, split
from roundsmith.gen.errors import CheckError, InputError, RoundsmithError
from roundsmith.gen.faults.api import faults, replay_fault
from roundsmith.gen.faults.plot import plot_faults
from roundsmith.gen.faults.results import FaultCounts, FaultFinding, FaultReplay, FaultReport
from roundsmith.gen.options import Options
from roundsmith.gen.results import (
    Catalog,
    CipherInfo,
    Emitted,
    Measurement,
    SkippedWarning,
    Verified,
)

__all__ = [
    "BlockCipher",
    "Catalog",
    "CheckError",
    "CipherInfo",
    "Emitted",
    "FaultCounts",
    "FaultFinding",
    "FaultReplay",
    "FaultReport",
    "InputError",
    "Measurement",
    "Options",
    "Permutation",
    "RoundsmithError",
    "SkippedWarning",
    "StreamCipher",
    "Table",
    "Vector",
    "Verified",
    "Word",
    "bench",
    "catalog",
    "constant",
    "emit",
    "faults",
    "join",
    "plot_faults",
    "replay_fault",
    "rounds",
    "split",
    "verify",
]
