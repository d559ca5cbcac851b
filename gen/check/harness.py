"""Places buffers in a machine and calls a function on them, whatever its interface."""

import random
from collections.abc import Callable, Mapping, Sequence

from ..abi.module import STATUSES
from ..abi.signatures import Role
from ..describe.ciphers import NONCE_BYTES
from ..simulation.image import Span
from ..simulation.machine import Argument, Call, Generator, Run, Violation
from .hanging import InstructionLimits
from .program import Executable

NULL = 0
NO_ROOM = "too long for the emulated memory"
_GAP = 16
_MOST_BUFFERS = 6  # in one call
_STACK_OF_C = 0x3000  # kept free where the header declares no stack


class Harness:
    """Makes calls in a machine. `random` stands in for the user's generator."""

    def __init__(self, program: Executable) -> None:
        self.program, self.module = program, program.module
        self.machine = program.platform.boot(program.image, from_c=program.from_c)
        self.calls = 0
        self.random: Callable[[int], bytes] = random.Random(1).randbytes
        self._junk = random.Random(0)
        self._free = self._skew = 0
        self._limits = InstructionLimits(self.module)

    @property
    def room(self) -> int:
        """The longest message that fits in the machine, in place, beside all else in a call."""
        module = self.module
        others = max(module.key_sizes.values(), default=0)
        others += max(module.state_bytes, NONCE_BYTES) + module.cipher.block_bytes
        others += _STACK_OF_C if module.stack_bytes is None else module.stack_bytes
        gaps = self.program.platform.page_bytes + _MOST_BUFFERS * 3 * _GAP
        return self.machine.heap.size - others - gaps

    def clear(self, *, anywhere: bool) -> None:
        """Give up every buffer. The next lie `anywhere` in a page, or where they always do."""
        self._skew = self._junk.randrange(self.program.platform.page_bytes) if anywhere else 0
        self._free = self.machine.heap.start

    def place(self, data: bytes, offset: int) -> Span:
        """A new buffer, `offset` bytes from an aligned address and apart from the others."""
        span = Span((self._free // _GAP + 2) * _GAP + offset + self._skew, len(data))
        self.machine.write(span.start, data)
        self._free = span.end - self._skew
        return span

    def invoke(
        self,
        function: str,
        values: Mapping[Role, int],
        *,
        readable: Sequence[Span],
        writable: Sequence[Span],
        length: int,
        status: str = "OK",
        seed: int | None = None,
        traced: bool = False,
        watched: bool = True,
    ) -> Run:
        """Call a function on a message of `length` bytes, and check its status and its stack.

        Watching the stack is slow. A call need not be `watched` if another takes the same path.
        Nor is bitsliced or masked code watched, since nearly all its accesses go there.
        """
        module, pointer = self.module, self.program.platform.pointer_bytes
        signature, declared = module.signatures[function], module.stack_bytes
        draw = self.random if seed is None else random.Random(seed).randbytes
        arguments = [
            Argument(values[role], 4 if role is Role.NUMBER else pointer)
            for role in signature.roles
        ]
        call = Call(
            symbol=f"{module.prefix}_{function}",
            arguments=arguments,
            readable=readable,
            writable=writable,
            instruction_limit=self._limits.of(signature, length),
            traced=traced,
            watches_stack=watched and not module.is_sliced_or_masked,
            generator=Generator(module.generator, draw) if module.uses_random else None,
            same_junk=traced and module.leaves_no_secret,
        )
        self.calls += 1
        run = self.machine.call(call)
        if signature.has_status and run.result != STATUSES[status]:
            names = (name for name, value in STATUSES.items() if value and value == run.result)
            raise Violation(f"returns {next(names, f'{run.result:#x}')}, not {status}")
        # Only the self-test takes no argument, and the header's figure leaves it out.
        if declared is not None and arguments and run.stack_bytes > declared:
            raise Violation(f"uses {run.stack_bytes} bytes of stack, but declares {declared}")
        return run

    def _wrong(self, what: str, values: str, hidden: str = "") -> Violation:
        """Show no values under a built-in key: a faulty result beside the right one reveals it."""
        return Violation(what + (hidden if self.module.built_in_key else values))
