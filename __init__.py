"""Roundsmith: describe a cipher once, and get verified assembly for small processors.

The names in `__all__` are the whole public interface. Everything else may change.
"""

from .gen.check.faults.plot import plot_faults
from .gen.check.faults.results import FaultCounts, FaultFinding, FaultReplay, FaultReport
from .gen.check.leakage.results import Leakage
from .gen.constructions import (
    Aead,
    BinaryField,
    Bytes,
    Hash,
    Mac,
    Number,
    Packet,
    PrimeField,
    Underlying,
    choose,
)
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
from .gen.driver.proof_results import Counterexample, FunctionProof, ModuleProof
from .gen.driver.proofs import prove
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
from .gen.driver.sealing import digest, mac, seal, unseal, verify_mac
from .gen.driver.subjects import built_in_cipher
from .gen.errors import CheckError, ForgeryError, InputError, RoundsmithError
from .gen.options import Options
from .gen.protect.gadgets.circuit import Gadget

__all__ = [
    "Aead",
    "BinaryField",
    "BlockCipher",
    "Bytes",
    "Catalog",
    "CheckError",
    "CipherFamily",
    "CipherInfo",
    "Counterexample",
    "Emitted",
    "FaultCounts",
    "FaultFinding",
    "FaultReplay",
    "FaultReport",
    "FlashPoint",
    "ForgeryError",
    "FunctionProof",
    "Gadget",
    "Hash",
    "IdleOptionWarning",
    "InputError",
    "Leakage",
    "LengthCurve",
    "Mac",
    "Measurement",
    "ModuleProof",
    "Number",
    "Options",
    "Packet",
    "Permutation",
    "PrimeField",
    "RoundsmithError",
    "SkippedWarning",
    "StreamCipher",
    "Table",
    "Underlying",
    "Vector",
    "Verified",
    "Word",
    "bench",
    "bench_flash",
    "bench_lengths",
    "built_in_cipher",
    "catalog",
    "choose",
    "constant",
    "decrypt",
    "digest",
    "emit",
    "encrypt",
    "faults",
    "gadget",
    "join",
    "leakage",
    "mac",
    "permute",
    "plot_faults",
    "plot_flash",
    "plot_lengths",
    "prove",
    "replay_fault",
    "rounds",
    "seal",
    "split",
    "unseal",
    "verify",
    "verify_mac",
]
