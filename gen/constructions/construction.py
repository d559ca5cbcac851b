"""A mode together with the primitive that it runs over."""

import random
from collections.abc import Hashable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Literal, NamedTuple

from ..describe.ciphers import Cipher, Permutation
from ..describe.execute import under_key
from ..describe.outline import definition
from ..describe.printing import diverted
from ..describe.trace import Traced, blaming, trace
from ..errors import InputError
from ..names import with_mode
from .computing import Computing
from .expressions import MESSAGE, MOST_BYTES, Expr, ModeGraph, Operation, reachable
from .kinds import SHORTEST_TAG, Aead, Hash, Mac, ModeDescription, ModeFunction, lengths_in
from .meanings import CipherOnBytes
from .packet import Packet, Underlying
from .running import ModeRun
from .strings import Bytes
from .tracing import Tracing

ModeKind = Literal["aead", "mac", "hash"]

ANY_LENGTH = (1 << 64) - 1
_USUAL_NONCE = 12


def kind_of(mode: ModeDescription) -> ModeKind:
    return "aead" if isinstance(mode, Aead) else "mac" if isinstance(mode, Mac) else "hash"


class Computed(NamedTuple):
    output: bytes
    tag: bytes  # or the digest


class Construction:
    """Traces the mode over `primitive`, of which `cipher` is the trace, and runs it on bytes."""

    def __init__(self, name: str, mode: ModeDescription, primitive: Cipher, cipher: Traced) -> None:
        self.name, self.mode, self.cipher = name, mode, cipher
        self.kind = kind_of(mode)
        self.own_key_bytes = 0 if isinstance(mode, Hash) else mode.key_bytes
        self.key_bytes = self.own_key_bytes or cipher.key_bytes
        self.nonce_lengths = lengths_in(mode.nonce_bytes) if isinstance(mode, Aead) else (0,)
        self._primitives: dict[Hashable, Cipher] = {(): primitive}
        self.graphs = {function: self._trace(function) for function in self.functions}
        self.tag_size = self._tag_size()  # of the whole tag, or the digest
        self.tag_lengths = self._tag_lengths()
        self.permutations = self._trace_permutations(primitive)
        self._try_out()

    @property
    def functions(self) -> Mapping[str, ModeFunction]:
        mode = self.mode
        if isinstance(mode, Aead):
            return {"seal": mode.seal, "open": mode.open}
        return {"mac": mode.mac} if isinstance(mode, Mac) else {"hash": mode.hash}

    @property
    def full_name(self) -> str:
        return with_mode(self.cipher.name, self.name)

    def allowed(self, name: str) -> str:
        """The lengths that a "nonce" or a "tag" may have, in words."""
        lengths = self.nonce_lengths if name == "nonce" else self.tag_lengths
        if lengths[-1] > MOST_BYTES:
            return f"{lengths[0]} or more"
        if len(lengths) == lengths[-1] - lengths[0] + 1 > 2:
            return f"{lengths[0]} to {lengths[-1]}"
        return " or ".join(filter(None, [", ".join(map(str, lengths[:-1])), str(lengths[-1])]))

    def check_length(self, name: str, length: int) -> None:
        if length not in (self.nonce_lengths if name == "nonce" else self.tag_lengths):
            raise InputError(
                f"the {name} has {length} bytes; {self.full_name} takes {self.allowed(name)}"
            )

    def check_limits(self, length: int, nonce_length: int, ad_length: int) -> None:
        if length > (most := self.longest(nonce_length)):
            varies = callable(getattr(self.mode, "longest", None))
            raise InputError(
                f"the message has {length} bytes; {self.full_name} takes at most {most}"
                + (f" with a nonce of {nonce_length}" if varies else "")
            )
        if ad_length > self.longest_ad:
            raise InputError(
                f"the associated data has {ad_length} bytes; "
                f"{self.full_name} takes at most {self.longest_ad}"
            )

    @property
    def usual_lengths(self) -> dict[str, int]:
        """For where nobody names any: a nonce of 12 bytes if it may be, and the longest tag."""
        nonces = self.nonce_lengths
        nonce = next((each for each in nonces if each >= _USUAL_NONCE), nonces[-1])
        return {"nonce": nonce, "tag": self.tag_lengths[-1]}

    @property
    def longest_ad(self) -> int:
        return (self.mode.longest_ad if isinstance(self.mode, Aead) else None) or ANY_LENGTH

    def longest(self, nonce_length: int) -> int:
        """The most bytes in a message."""
        limit = self.mode.longest if isinstance(self.mode, Aead) else None
        with blaming(self.mode._place):
            return min(
                int(limit(nonce_length) if callable(limit) else limit or ANY_LENGTH), ANY_LENGTH
            )

    def run(
        self,
        function: str,
        message: bytes,
        key: bytes = b"",
        nonce: bytes = b"",
        ad: bytes = b"",
        tag: bytes | int | None = None,
        *,
        shows_prints: bool = False,
    ) -> Computed:
        """Run a function of the description. `open` takes the `tag`, and the others its length."""
        given = tag if isinstance(tag, bytes) else bytes(tag or self.tag_lengths[-1])
        inputs = {MESSAGE: message, "key": key, "nonce": nonce, "ad": ad, "tag": given}
        lengths = {name: len(data) for name, data in inputs.items()}
        run = Computing(inputs, lengths, self._under_key(key))
        with nullcontext() if shows_prints else diverted(drops_prints=True):
            result = self._call(function, run)
        if self.kind == "aead" and len(run.output) != len(message):
            raise InputError(
                f"{self._place_of(function)}: {function} writes {len(run.output)} bytes for an "
                f"input of {len(message)}; write just as many"
            )
        return Computed(bytes(run.output), result.value[: len(given)])

    def primitive_on(self, key: bytes, data: bytes, attr: Hashable) -> bytes:
        """What a CIPHER with this attribute gives."""
        with diverted(drops_prints=True):
            return self._under_key(key)(data, attr)

    def _under_key(self, key: bytes) -> CipherOnBytes:
        key = b"" if self.own_key_bytes else key
        keyed = {attr: under_key(each, key) for attr, each in self._primitives.items()}
        return lambda data, attr: (
            keyed[()](data, attr) if isinstance(attr, int) else keyed[attr](data)
        )

    def _place_of(self, function: str) -> str:
        return definition(self.functions[function]) or self.mode._place

    def _call(self, function: str, run: ModeRun) -> Expr:
        place = self._place_of(function)
        with blaming(place), run.current():
            packet = Packet(self._bounds(), self.own_key_bytes, opens=function == "open")
            result: object = self.functions[function](Underlying(self.cipher), packet)
        expr = result._fixed if isinstance(result, Bytes) else None
        if expr is None or expr.op is Operation.STALE or expr.size < SHORTEST_TAG:
            raise InputError(
                f"{place}: {function} must return its whole tag or digest, as Bytes of a fixed "
                f"size from {SHORTEST_TAG} up"
            )
        return expr

    def _bounds(self) -> dict[str, tuple[int, int]]:
        mode, bounds = self.mode, {MESSAGE: (0, ANY_LENGTH)}
        if not isinstance(mode, Hash):
            tags = lengths_in(mode.tag_bytes or range(SHORTEST_TAG, MOST_BYTES))
            bounds["tag"] = tags[0], min(tags[-1], MOST_BYTES)
        if isinstance(mode, Aead):
            bounds["nonce"] = self.nonce_lengths[0], self.nonce_lengths[-1]
            bounds["ad"] = 0, self.longest_ad
        return bounds

    def _trace(self, function: str) -> ModeGraph:
        run = Tracing()
        with diverted(drops_prints=True):
            result = self._call(function, run)
        if run.trip:
            raise InputError(
                f"{self._place_of(function)}: a loop over blocks() is left early; "
                "let it run to its end"
            )
        return ModeGraph(run.effects, result)

    def _tag_size(self) -> int:
        sizes = {graph.result.size for graph in self.graphs.values()}
        if len(sizes) > 1:
            raise InputError(f"{self.mode._place}: seal and open return tags of different sizes")
        return sizes.pop()

    def _tag_lengths(self) -> Sequence[int]:
        if isinstance(self.mode, Hash):
            return (self.tag_size,)
        asked = lengths_in(self.mode.tag_bytes or range(SHORTEST_TAG, self.tag_size + 1))
        if not (possible := [each for each in range(self.tag_size + 1) if each in asked]):
            raise InputError(
                f"{self.mode._place}: the whole tag has {self.tag_size} bytes, "
                "and tag_bytes allows none so short"
            )
        return tuple(possible)

    def _trace_permutations(self, primitive: Cipher) -> dict[Hashable, Traced]:
        """The permutation with each list of further arguments that the mode gives it."""
        if not isinstance(primitive, Permutation):
            return {}
        exprs = reachable(root for graph in self.graphs.values() for root in graph.roots)
        found: dict[Hashable, Traced] = {}
        for arguments in dict.fromkeys(each.attr for each in exprs if each.op is Operation.CIPHER):
            variant = self._primitives.setdefault(arguments, _with_arguments(primitive, arguments))
            found[arguments] = trace(variant, self.cipher.name) if arguments else self.cipher
        return found

    def _try_out(self) -> None:
        """Show mistakes that only lengths can: a wrong amount of output, or a wrong `open`."""
        draw, block = random.Random(0).randbytes, self.cipher.block_bytes
        key, nonce = draw(self.key_bytes), draw(self.usual_lengths["nonce"])
        first, *others = self.functions
        with diverted(drops_prints=True):
            for length in (0, 1, block, 2 * block + 3):
                message, ad = draw(min(length, self.longest(len(nonce)))), draw(length % 7)
                sealed = self.run(first, message, key, nonce, ad)
                for other in others:
                    opened = self.run(other, sealed.output, key, nonce, ad, sealed.tag)
                    if opened != (message, sealed.tag):
                        raise InputError(
                            f"{self._place_of(other)}: open does not undo seal on a message of "
                            f"{len(message)} bytes; it must write the plaintext, and return the "
                            "tag that seal did"
                        )


def _with_arguments(primitive: Permutation, arguments: Sequence[Hashable]) -> Permutation:
    def permute(state: list[object]) -> object:
        return primitive.permute(state, *arguments)  # type: ignore[arg-type]

    plain = {"inverse": None, "forward_only": True, "reference": None, "vectors": ()}
    return replace(primitive, permute=permute, **plain)  # type: ignore[arg-type]
