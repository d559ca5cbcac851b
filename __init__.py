"""Roundsmith: describe a cipher once, and get verified assembly for small processors.

The names in `__all__` are the whole public interface. Everything else may change.
"""

from .gen.check.faults.plot import plot_faults
from .gen.check.faults.results import FaultCounts, FaultFinding, FaultReplay, FaultReport
from .gen.check.leakage.results import Leakage
from .gen.describe.ciphers import BlockCipher, Permutation, StreamCipher, Vector
from .gen.describe.family import CipherFamily
from .gen.describe.round_marks import rounds
from .gen.describe.tables import Table
from .gen.describe.words import Word, constant, join, split
from .gen.driver.api import bench, catalog, emit, verify
from .gen.driver.faults import faults, replay_fault
from .gen.driver.flash_curve import bench_flash, plot_flash
from .gen.driver.gadget import gadget
from .gen.driver.leakage import leakage
from .gen.driver.lengths import bench_lengths, plot_lengths
from .gen.driver.on_bytes import decrypt, encrypt, permute
from .gen.driver.results import (
    Catalog,
    CipherInfo,
    Emitted,
    FlashPoint,
    IdleOptionWarning,
    LengthCurve,
    Measurement,
    SkippedWarning,
    Verified,
)
from .gen.errors import CheckError, InputError, RoundsmithError
from .gen.options import Options
from .gen.protect.gadgets.circuit import Gadget

__all__ = [
    "BlockCipher",
    "Catalog",
    "CheckError",
    "CipherFamily",
    "CipherInfo",
    "Emitted",
    "FaultCounts",
    "FaultFinding",
    "FaultReplay",
    "FaultReport",
    "FlashPoint",
    "Gadget",
    "IdleOptionWarning",
    "InputError",
    "Leakage",
    "LengthCurve",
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
    "bench_flash",
    "bench_lengths",
    "catalog",
    "constant",
    "decrypt",
    "emit",
    "encrypt",
    "faults",
    "gadget",
    "join",
    "leakage",
    "permute",
    "plot_faults",
    "plot_flash",
    "plot_lengths",
    "replay_fault",
    "rounds",
    "split",
    "verify",
]
