"""Makes a case's calls on unknowns, and shows that each leaves what it should."""

import copy
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Self

from ...abi.module import STATUS_OK
from ...abi.signatures import Role, Signature
from ...ir.nodes import Op, nodes
from ...simulation.image import Span
from ...symbolic.constants import ImageConstants
from ...symbolic.core import Given, Meaning, SymbolicCore
from ...symbolic.executor import Executor
from ...symbolic.state import MemoryLayout
from ...symbolic.stops import Breach, Stop, Unmodelled
from ...symbolic.terms import Symbolic, SymbolicBytes, WordTerm, xor
from ..program import Executable
from .algebra import Algebra, Mismatch
from .caller import BufferContents, CallArguments, CaseCaller, Passed
from .pruning import Pruning
from .shuffles import ShufflingAlgebra
from .suppositions import Supposing
from .unmasking_algebra import UnmaskingAlgebra

_STEPS_AN_INSTRUCTION = 4  # so that the emulator, which counts more coarsely, gives up first
_NUMBER_BYTES = 4


class Unequal(Stop):
    """A result was not shown to be the description's."""

    def __init__(self, message: str, mismatch: Mismatch) -> None:
        super().__init__(message)
        self.mismatch = mismatch


class ProofContext:
    """All that cases share, so that each repeats little of the work of those before it."""

    def __init__(
        self, program: Executable, core: SymbolicCore, seed: bytes, tick: Callable[[], None]
    ) -> None:
        module, image = program.module, program.image
        self.program, self.core = program, core
        reasoning = Algebra
        if module.uses_random:
            reasoning = UnmaskingAlgebra if module.is_masked else ShufflingAlgebra
        self.algebra = reasoning(seed, tick, _pruning(program))
        self.constants = ImageConstants(image, module.secret_tables, tick)
        generator = module.generator if module.uses_random else None
        is_balanced = program.platform.allows_balanced_branches
        self.executor = Executor(image, core, generator, is_balanced, tick)
        self.structures: dict[Hashable, BufferContents] = {}  # what setters have left
        self.cases = 0
        taken = [each.span.end for each in image.sections.values() if core.ram.holds(each.start)]
        self.heap_start = max([core.ram.start, *taken])

    def dissolve(self) -> None:
        """Break its cycles: counting references frees memory much faster than the collector."""
        for part in (self.algebra.blaster, self.algebra, self.executor):
            vars(part).clear()

    def rerun_with(self, alter: Callable[[Meaning], Meaning]) -> Self:
        """A context that makes every call again, on what `alter` makes of each instruction."""
        other = copy.copy(self)
        other.executor, other.structures = self.executor.altered(alter), {}
        return other


def _pruning(program: Executable) -> Pruning:
    module = program.module
    has_look_ups = any(node.op is Op.LOOKUP for node in nodes(module.cipher.recorded.body))
    has_circuits = has_look_ups and not module.secret_tables  # in place of the look-ups
    if module.is_sliced_or_masked or has_circuits:
        return Pruning.SUMS_AND_LANES
    has_spare_bits = module.cipher.described_bits < 32 <= 8 * program.platform.pointer_bytes
    return Pruning.SUMS if has_spare_bits else Pruning.NOTHING


class SymbolicCaller(CaseCaller):
    """`assumed` gives values to some public unknowns."""

    def __init__(self, context: ProofContext, skew: int, assumed: Mapping[WordTerm, int]) -> None:
        super().__init__(context.program.module, skew)
        self._context, self._assumed = context, assumed
        self.running = ""  # the function of the latest call
        self._supposing = Supposing(context.algebra)

    def suppose(self, bit: Symbolic, value: int) -> Symbolic:
        if isinstance(bit, int):
            return bit
        self._supposing = Supposing(self._context.algebra, xor(bit, 1 - value))
        self.describe([self._supposing.holds])
        return value

    def value_of(self, term: WordTerm) -> Symbolic:
        return self._assumed.get(term, term)

    def describe(self, values: Iterable[Symbolic]) -> None:
        self._context.algebra.describe(values)

    def call(
        self,
        function: Signature,
        arguments: CallArguments,
        wanted: BufferContents | None = None,
        status: Symbolic = STATUS_OK,
    ) -> BufferContents:
        self.running = function.name
        self.calls += 1
        self._context.algebra.describe([status])
        if not function.sets_key or wanted or self._supposing.holds != 1:
            return self._call(function, arguments, wanted or {}, status)
        given = (arguments[role] for role in function.roles)
        values = tuple(each.contents if isinstance(each, Passed) else each for each in given)
        setting, known = (function.name, self.calls, status, values), self._context.structures
        if setting not in known:
            known[setting] = self._call(function, arguments, {}, status)
        return known[setting]

    def expect(self, found: SymbolicBytes, wanted: SymbolicBytes, what: str) -> None:
        if first := self._supposing.mismatch(found, wanted, 8):
            raise Unequal(f"byte {first[0]} of {what}", first[1])

    def _call(
        self,
        function: Signature,
        arguments: CallArguments,
        wanted: BufferContents,
        status: Symbolic,
    ) -> BufferContents:
        context, module = self._context, self.module
        spans = self.places(function, arguments, context.heap_start)
        state = context.core.new_state(self._layout(spans))
        for buffer, span in spans.items():
            state.update(enumerate(buffer.contents, span.start))
        size, space = context.program.platform.pointer_bytes, context.core.data_space
        given = [
            Given(spans[value].start - space, size)
            if isinstance(value := arguments[role], Passed)
            else Given(value, _NUMBER_BYTES if role is Role.NUMBER else size)
            for role in function.roles
        ]
        symbol = f"{module.prefix}_{function.name}"
        most_steps = _STEPS_AN_INSTRUCTION * self.instruction_limit(function, arguments)
        returned = context.executor.call(state, symbol, given, most_steps)
        # Only the self-test takes no argument, and the header's figure leaves it out.
        if given and module.stack_bytes is not None and returned.stack_bytes > module.stack_bytes:
            used = returned.stack_bytes
            raise Breach(f"uses {used} bytes of stack, but declares {module.stack_bytes}")
        left = {
            role: tuple(map(state.__getitem__, range(spans[value].start, spans[value].end)))
            for role in function.roles
            if isinstance(value := arguments[role], Passed) and value.is_written
        }
        for role, contents in wanted.items():
            name = function.parameters[function.roles.index(role)].name
            self.expect(left[role], contents, f"`{name}`")
        if function.has_status and (
            found := self._supposing.mismatch([returned.result], [status], 32)
        ):
            raise Unequal("the status", found[1])
        return left

    def _layout(self, spans: Mapping[Passed, Span]) -> MemoryLayout:
        context = self._context
        floor = max([context.heap_start, *(span.end + 1 for span in spans.values())])
        end = context.core.ram.end - self.skew
        if floor + (self.module.stack_bytes or 0) >= end:
            raise Unmodelled("its buffers do not fit in the processor's address space")

        def addresses(buffers: Iterable[Passed]) -> frozenset[int]:
            return frozenset().union(*(range(spans[b].start, spans[b].end) for b in buffers))

        return MemoryLayout(
            constants=context.constants,
            stack=Span(floor, end - floor),
            readable=addresses(spans),
            writable=addresses(buffer for buffer in spans if buffer.is_written),
            traps_misaligned=context.program.platform.traps_misaligned,
            decide=self._supposing.constant,
            noise_name=self.call_name,
        )
