"""Tries a mode on a few messages, to show the mistakes that tracing cannot."""

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..errors import InputError

_NAMES = {"message": "message", "nonce": "nonce", "ad": "associated data"}


class Computed(NamedTuple):
    output: bytes
    tag: bytes  # or the digest


class RunInputs(NamedTuple):
    message: bytes
    key: bytes
    nonce: bytes
    ad: bytes
    tag: bytes  # only `open` reads more than its length


class TriedFunction(NamedTuple):
    """One function of a mode: as it is written, and as it was traced."""

    name: str
    place: str
    written: Callable[[RunInputs], Computed]
    traced: Callable[[RunInputs], Computed]

    def __call__(self, inputs: RunInputs) -> Computed:
        if (result := self.written(inputs)) != self.traced(inputs):
            raise InputError(
                f"{self.place}: {self.name} does not treat all blocks alike; in a loop over "
                "blocks(), read every variable that a trip passes on, and change no other state"
            )
        return result


def try_out(functions: list[TriedFunction], longest: RunInputs, block: int) -> None:
    """`longest` has zeros, and as many of the message and associated data as may be tried."""
    (make, *undoing), draw = functions, random.Random(0).randbytes
    for length, ad_length in ((0, block), (1, 0), (block, 1), (trial_bytes(block),) * 2):
        shape = longest._replace(message=longest.message[:length], ad=longest.ad[:ad_length])
        inputs = RunInputs(*(draw(len(each)) for each in shape))
        sealed = make(inputs)
        for undo in undoing:
            received = inputs._replace(message=sealed.output, tag=sealed.tag)
            if undo(received) != (inputs.message, sealed.tag):
                raise InputError(
                    f"{undo.place}: open does not undo seal on a message of {len(inputs.message)} "
                    "bytes; it must write the plaintext, and return the tag that seal did"
                )
    _check_covered(functions[-1], received if undoing else inputs, sealed.tag)


def trial_bytes(block: int) -> int:
    """More blocks than tracing runs, and a part of one."""
    return 4 * block + 3


def _check_covered(function: TriedFunction, inputs: RunInputs, tag: bytes) -> None:
    for name, end, changed in _changes(inputs):
        if function.written(changed).tag == tag:
            mend = f"pass all of the {name} through the primitive"
            if (function.name, name) == ("open", "message"):
                mend += ", and return the tag that is computed, not packet.tag"
            raise InputError(
                f"{function.place}: {function.name} returns the same when the {end} byte of the "
                f"{name} changes; {mend}"
            )


def _changes(inputs: RunInputs) -> Iterator[tuple[str, str, RunInputs]]:
    for field, name in _NAMES.items():
        for end, at in (("first", 0), ("last", -1)):
            if changed := bytearray(getattr(inputs, field)):
                changed[at] ^= 1
                yield name, end, inputs._replace(**{field: bytes(changed)})
