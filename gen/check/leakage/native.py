"""Builds replay.c for the host, where it sums traces many times faster than numpy can."""

import ctypes
import os
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..toolchain import ZIG
from .replay import GUARD, OUTPUT, Replay, Words
from .tape import TapeOp

MOST_TRACES = 2048  # of one group, in one call
_SOURCE = Path(__file__).with_name("replay.c")
_FLAGS = ("-O3", "-march=native", "-shared", "-nostdlib", "-ffreestanding", "-fno-stack-protector")
_SECONDS = 120


@cache
def host_function() -> Callable[..., int] | None:
    """None if the host cannot build or load it, as when its temporary folder forbids code."""
    names = {op.name: op.value for op in TapeOp}
    names |= {"GUARD": GUARD, "OUTPUT": OUTPUT, "MOST_TRACES": MOST_TRACES}
    macros = [f"-D{name}={value}" for name, value in names.items()]
    try:
        with tempfile.TemporaryDirectory(
            prefix="roundsmith-", ignore_cleanup_errors=True
        ) as folder:
            library = str(Path(folder, "replay.so"))
            scratch = dict.fromkeys(
                ("TMPDIR", "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), folder
            )
            subprocess.run(
                [ZIG / "zig", "cc", *_FLAGS, *macros, _SOURCE, "-o", library],
                env=os.environ | scratch,
                capture_output=True,
                timeout=_SECONDS,
                check=True,
            )
            function = ctypes.CDLL(library).replay
    except (OSError, subprocess.SubprocessError):
        return None
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    function.argtypes = pointer, size, pointer, size, size, pointer, pointer, pointer, pointer
    return function


def add_natively(replay: Replay, rows: Words, ones: Words, powers: NDArray[np.float64]) -> None:
    """Add one group's traces to its sums. `rows` may be some of the columns of a wider array."""
    function, traces = host_function(), rows.shape[1]
    assert function
    assert traces <= MOST_TRACES
    counts = [len(entries) for entries in replay.tables]
    starts = [table.start for table in replay.tape.tables]
    tables = np.array(
        [*zip(starts, accumulate(counts, initial=0), counts, strict=False)], np.uint32
    )
    entries = np.concatenate([np.empty(0, np.uint32), *replay.tables])
    guarded = function(
        *(replay.steps.ctypes.data, len(replay.steps)),
        *(rows.ctypes.data, rows.strides[0] // rows.itemsize, traces),
        *(each.ctypes.data for each in (tables, entries, ones, powers)),
    )
    if guarded >= 0:
        raise replay.violation(guarded)
