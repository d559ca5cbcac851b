"""A mode together with the primitive that it runs over."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial, wraps
from typing import Literal

from ..describe.ciphers import Cipher, Permutation
from ..describe.execute import under_key
from ..describe.outline import definition
from ..describe.printing import diverted
from ..describe.trace import Traced, blaming, trace
from ..describe.words import Word
from ..errors import InputError
from ..names import with_mode
from .computing import Computing
from .expressions import MESSAGE, MOST_BYTES, Expr, ModeGraph, Operation, reachable
from .kinds import SHORTEST_TAG, Aead, Hash, Mac, ModeDescription, ModeFunction, lengths_in
from .meanings import CipherOnBytes
from .mends import mend_for
from .packet import Packet, Underlying
from .replay import GraphReplay
from .running import GONE, ModeRun
from .strings import Bytes
from .tracing import Tracing
from .trial import Computed as Computed
from .trial import RunInputs, TriedFunction, trial_bytes, try_out

ModeKind = Literal["aead", "mac", "hash"]

ANY_LENGTH = (1 << 64) - 1
_USUAL_NONCE = 12
_LONGEST_TAG = 255  # a key structure keeps the length in a byte


def kind_of(mode: ModeDescription) -> ModeKind:
    return "aead" if isinstance(mode, Aead) else "mac" if isinstance(mode, Mac) else "hash"


class Construction:
    """Traces the mode over `primitive`, of which `cipher` is the trace, and runs it on bytes."""

    def __init__(self, name: str, mode: ModeDescription, primitive: Cipher, cipher: Traced) -> None:
        self.name, self.mode, self.cipher = name, mode, cipher
        self.kind = kind_of(mode)
        self.in_pieces = not isinstance(mode, Aead) and mode.in_pieces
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

    @property
    def multiplies(self) -> bool:
        """Whether its code needs products in a finite field. A sum there is a product with one."""
        return any(e.op in (Operation.FIELD_PRODUCT, Operation.FIELD_SUM) for e in self._exprs)

    @property
    def _exprs(self) -> Iterator[Expr]:
        return reachable(root for graph in self.graphs.values() for root in graph.roots)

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
        limit = self.mode.longest_ad if isinstance(self.mode, Aead) else None
        return ANY_LENGTH if limit is None else limit

    def longest(self, nonce_length: int) -> int:
        """The most bytes in a message."""
        limit = self.mode.longest if isinstance(self.mode, Aead) else None
        if not callable(limit):
            return min(limit or ANY_LENGTH, ANY_LENGTH)
        with blaming(place := definition(limit) or self.mode._place):
            most = limit(nonce_length)
        if not isinstance(most, int) or most < 1:
            raise InputError(
                f"{place}: longest gives {most!r} for a nonce of {nonce_length} bytes; "
                "return a number of bytes"
            )
        return min(most, ANY_LENGTH)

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
        run = Computing(*self._setting(RunInputs(message, key, nonce, ad, given)))
        with nullcontext() if shows_prints else diverted(drops_prints=True):
            result = self._call(function, run)
        if self.kind == "aead" and len(run.output) != len(message):
            raise InputError(
                f"{self.place_of(function)}: {function} writes {len(run.output)} bytes for an "
                f"input of {len(message)}; write just as many"
            )
        return Computed(bytes(run.output), result.value[: len(given)])

    def primitive_on(self, key: bytes, data: bytes, attr: Hashable) -> bytes:
        """What a CIPHER with this attribute gives."""
        with diverted(drops_prints=True):
            return self._under_key(key)(data, attr)

    def _setting(self, given: RunInputs) -> tuple[dict[str, bytes], dict[str, int], CipherOnBytes]:
        """What a run on known bytes is made from."""
        inputs = dict(zip((MESSAGE, "key", "nonce", "ad", "tag"), given, strict=True))
        return (
            inputs,
            {name: len(data) for name, data in inputs.items()},
            self._under_key(given.key),
        )

    def _under_key(self, key: bytes) -> CipherOnBytes:
        key = b"" if self.own_key_bytes else key
        keyed = {attr: under_key(each, key) for attr, each in self._primitives.items()}
        return lambda data, attr: (
            keyed[()](data, attr) if isinstance(attr, int) else keyed[attr](data)
        )

    def place_of(self, function: str) -> str:
        return definition(self.functions[function]) or self.mode._place

    def _call(self, function: str, run: ModeRun) -> Expr:
        place = self.place_of(function)
        with blaming(place, mend_for), run.current():
            packet = Packet(self._bounds(), self.own_key_bytes, opens=function == "open")
            result: object = self.functions[function](Underlying(self.cipher), packet)
        expr = result._fixed if isinstance(result, Bytes) else None
        if expr and expr.op is Operation.STALE:
            raise InputError(f"{place}: {function} returns a value that is gone: {GONE}")
        if expr is None or expr.size < SHORTEST_TAG:
            raise InputError(
                f"{place}: {function} must return the whole tag or digest that it computes, as "
                f"Bytes of a fixed size from {SHORTEST_TAG} up; output goes to packet.write()"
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
        run = Tracing(self.in_pieces)
        with diverted(drops_prints=True):
            result = self._call(function, run)
        run.check_no_loop_was_left()
        if run.trip:
            raise InputError(
                f"{self.place_of(function)}: a loop over blocks() is left early; "
                "let it run to its end"
            )
        return ModeGraph(run.effects, result)

    def _tag_size(self) -> int:
        sizes = {graph.result.size for graph in self.graphs.values()}
        if len(sizes) > 1:
            raise InputError(
                f"{self.mode._place}: seal and open return tags of different sizes; "
                "return the whole tag from both"
            )
        return sizes.pop()

    def _tag_lengths(self) -> Sequence[int]:
        if isinstance(self.mode, Hash):
            return (self.tag_size,)
        asked = lengths_in(self.mode.tag_bytes or range(SHORTEST_TAG, self.tag_size + 1))
        most = min(self.tag_size, _LONGEST_TAG)
        if not (possible := [each for each in range(most + 1) if each in asked]):
            raise InputError(
                f"{self.mode._place}: a tag can have up to {most} bytes, "
                "and tag_bytes allows none so short; lower it, or leave it out"
            )
        return tuple(possible)

    def _trace_permutations(self, primitive: Cipher) -> dict[Hashable, Traced]:
        """The permutation with each list of further arguments that the mode gives it."""
        if not isinstance(primitive, Permutation):
            return {}
        found: dict[Hashable, Traced] = {}
        for arguments in dict.fromkeys(
            each.attr for each in self._exprs if each.op is Operation.CIPHER
        ):
            variant = self._primitives.setdefault(arguments, _with_arguments(primitive, arguments))
            found[arguments] = trace(variant, self.cipher.name) if arguments else self.cipher
        return found

    def _try_out(self) -> None:
        def written(function: str, inputs: RunInputs) -> Computed:
            return self.run(function, *inputs)

        def traced(function: str, inputs: RunInputs) -> Computed:
            run = GraphReplay(*self._setting(inputs))
            tag = run.result_of(self.graphs[function])
            return Computed(bytes(run.output), tag[: len(inputs.tag)])

        functions = [
            TriedFunction(name, self.place_of(name), partial(written, name), partial(traced, name))
            for name in self.functions
        ]
        walks = [each.attr.block for each in self._exprs if each.op is Operation.LOOP]
        block, nonce = max(walks, default=self.cipher.block_bytes), self.usual_lengths["nonce"]
        most = trial_bytes(block)
        message, ad = min(most, self.longest(nonce)), min(most, self.longest_ad)
        sizes = message, self.key_bytes, nonce, ad * (self.kind == "aead"), self.tag_lengths[-1]
        with diverted(drops_prints=True):
            try_out(functions, RunInputs(*map(bytes, sizes)), block)


def _with_arguments(primitive: Permutation, arguments: Sequence[Hashable]) -> Permutation:
    given: Callable[..., Sequence[Word]] = primitive.permute

    @wraps(given)  # so that an error is reported at its line
    def permute(state: list[Word]) -> Sequence[Word]:
        return given(state, *arguments)

    return replace(
        primitive, permute=permute, inverse=None, forward_only=True, reference=None, vectors=()
    )
