"""The calls that are measured: in place, on aligned buffers, and with their results checked."""

from collections import Counter
from typing import NamedTuple

from ...abi.signatures import Role, Signature
from ...errors import InputError
from ...simulation.machine import Run
from ..cases import Cases
from ..described.cases import ModeCases
from ..described.driver import ModeDriver
from ..described.oracle import ModeOracle
from ..driver import Case, Driver
from ..harness import Harness
from ..masks import refreshed
from ..oracle import oracle_for
from ..program import Executable

BLOCKS_BYTES = 512
STREAM_BYTES = 1024


class TracedCall(NamedTuple):
    signature: Signature
    input_bytes: int  # of the message, or of the key in a key set-up or a refresh
    run: Run


class TypicalCipherCalls:
    def __init__(self, program: Executable) -> None:
        module, self.driver = program.module, Driver(program)
        oracle = oracle_for(module.cipher, secret_key=module.built_in_key)
        self._cases = Cases(module, program.platform, oracle)

    def call(self, function: str, length: int | None) -> TracedCall:
        signature = self.driver.module.signatures[function]
        if Role.REFRESHED in signature.roles:
            return _refresh(self.driver, signature)
        case = self._case(signature, length)
        run = self.driver.run(case, traced=True).run
        return TracedCall(case.signature, len(case.data or case.key), run)

    def _case(self, signature: Signature, length: int | None) -> Case:
        driver, cipher = self.driver, self.driver.module.cipher
        if signature.sets_key:
            return Case(signature, bytes(cipher.key_bytes))
        if length is None:
            length = STREAM_BYTES if Role.LENGTH in signature.roles else BLOCKS_BYTES
        else:
            _check_length(length, driver.room - driver.room % cipher.block_bytes, driver.program)
        if Role.BLOCKS in signature.roles:
            length += -length % cipher.block_bytes
        return self._cases.case(signature.name, length, start=0)


class TypicalModeCalls:
    """A call has the header's lengths of nonce and tag, no associated data, and a genuine tag."""

    def __init__(self, program: Executable) -> None:
        module, self.driver = program.module, ModeDriver(program)
        oracle = ModeOracle(self.driver.construction, secret_key=module.built_in_key)
        self._cases = ModeCases(self.driver, oracle, Counter())

    def call(self, function: str, length: int | None) -> TracedCall:
        driver, signature = self.driver, self.driver.module.signatures[function]
        if Role.REFRESHED in signature.roles:
            return _refresh(driver, signature)
        key, nonce, _, _, tag_length = self._cases.inputs(0)
        if signature.sets_key:
            mask = bytes(len(key)) if Role.SHARE in signature.roles else b""
            run = driver.set_key(key, len(nonce), tag_length, mask=mask, traced=True).run
            return TracedCall(signature, len(key), run)
        if length is not None:
            room = driver.room - len(nonce) - tag_length
            _check_length(
                length, min(room, driver.construction.longest(len(nonce))), driver.program
            )
        inputs = self._cases.inputs(length or STREAM_BYTES, ad=0)
        runs = driver.run(self._cases.case(signature, inputs), traced=True)
        return TracedCall(signature, len(inputs.message), runs[-1])


def _refresh(driver: Harness, refresher: Signature) -> TracedCall:
    module = driver.module
    structure = bytes(module.key_sizes[refresher.key_type or ""])
    run = refreshed(driver, refresher, structure, traced=True).run
    return TracedCall(refresher, module.key_length, run)


def _check_length(length: int, most: int, program: Executable) -> None:
    if not 1 <= length <= most:
        core = program.platform.name
        raise InputError(f"the length is {length}; on {core}, use --length 1 to {most}")
