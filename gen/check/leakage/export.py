"""Writes the traces as .npy files, a chunk at a time."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ...emit.output import mend_for
from ...errors import InputError
from .capture import Capture, Provenance, Source
from .population import Population
from .recorder import Samples
from .replay import Replay, Supply
from .results import MODELS

_LONGEST_MODEL = max(map(len, MODELS))


def check(folder: Path) -> None:
    with _writing(folder):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(f"{folder} exists and is not an empty folder; export to a new one")


@contextmanager
def drafted(folder: Path) -> Iterator[Path]:
    """A folder whose files all appear in `folder` if nothing goes wrong, and else none do."""
    with _writing(folder), ExitStack() as undo:
        if not folder.exists():
            folder.mkdir(parents=True)
            undo.callback(folder.rmdir)
        draft = folder / f".draft-{secrets.token_hex(4)}"
        draft.mkdir()
        undo.callback(shutil.rmtree, draft)
        yield draft
        for file in list(draft.iterdir()):
            os.replace(file, folder / file.name)
        draft.rmdir()
        undo.pop_all()


def write(
    folder: Path,
    call: Capture,
    samples: Samples,
    replay: Replay,
    populations: Sequence[Population],
    advance: Callable[[int], object],
) -> None:
    needed = len(samples) * sum(population.traces for population in populations)
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"the traces take {needed:,} bytes and {free:,} are free; "
            "export fewer traces or fewer models"
        )
    fields = [("model", f"U{_LONGEST_MODEL}"), ("instruction", "<u4"), ("line", "<u4")]
    columns = np.empty(len(samples), fields)
    columns["model"] = np.array(MODELS)[samples["model"]]
    columns["instruction"], columns["line"] = samples["instruction"], samples["line"]
    np.save(folder / "samples.npy", columns)
    for population in populations:
        with ExitStack() as stack:
            files: dict[str, BinaryIO] = {}
            for arrays in _chunks(call, replay, population):
                for name, rows in arrays.items():
                    if name not in files:
                        path = folder / f"{population.secret}-{name}.npy"
                        files[name] = stack.enter_context(path.open("wb"))
                        _begin(files[name], (population.traces, *rows.shape[1:]))
                    files[name].write(np.ascontiguousarray(rows).data)
                advance(len(arrays["groups"]))


def _chunks(
    call: Capture, replay: Replay, population: Population
) -> Iterator[dict[str, NDArray[np.uint8]]]:
    supply, copy = population.supply(), population.supply()
    input_bytes = call.observed.length if call.observed.has_message else 0
    for width in population.chunks(replay.bytes_a_trace + replay.size + len(replay.rows)):
        weights = np.empty((replay.size, width), np.uint8)
        for at, words in enumerate(replay.run(replay.supplied(supply, width))):
            np.bitwise_count(words, out=weights[at])
        yield {
            "traces": weights[replay.rows].T,
            "groups": np.repeat(np.arange(2, dtype=np.uint8), width // 2),
            "keys": _bytes(copy, Provenance.KEY, call.module.key_length, width),
            "inputs": _bytes(copy, Provenance.INPUT, input_bytes, width),
        }


def _bytes(supply: Supply, origin: Provenance, size: int, width: int) -> NDArray[np.uint8]:
    words = np.empty((-(-size // 4), width), np.uint32)
    for number, row in enumerate(words):
        supply(Source(origin, number), row)
    return np.ascontiguousarray(words.T, "<u4").view(np.uint8)[:, :size]


def _begin(file: BinaryIO, shape: tuple[int, ...]) -> None:
    npy.write_array_header_1_0(file, {"descr": "|u1", "fortran_order": False, "shape": shape})


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot export to {folder}: {error.strerror}; {mend_for(error, 'folder')}"
        ) from None
