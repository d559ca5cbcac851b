"""The functions that fill key structures and wipe them, which every mode with a key exports."""

from ..abi.signatures import Parameter, Role, Signature, key_type, verb
from ..program.engine import Engine
from ..program.mode import EntryPoint
from ..program.program import Program


def _set_key(program: Program, engine: Engine) -> None:
    if engine.primitive.schedule.lender:
        program.call(SET_ENCRYPT_KEY.signature.name, *program.arguments)
    else:
        engine.set_key(program, *program.arguments)


def _wipe(program: Program, engine: Engine) -> None:
    program.zero(program.keys, program.setting.parts * engine.key_layout.size)


def _functions(backward: bool) -> tuple[EntryPoint, EntryPoint]:
    structure = Parameter("k", f"{{P}}_{key_type(backward)} *", role=Role.NEW_KEYS)
    setter = Signature(
        f"set_{verb(backward)}_key",
        (structure, Parameter("key", "const uint8_t *", role=Role.KEY)),
        "Fills *k from the {key} bytes at key.",
        backward=backward,
    )
    wipe = Signature(
        f"wipe_{key_type(backward)}",
        (structure._replace(role=Role.WIPED),),
        "Zeroes *k.",
        backward=backward,
        is_companion=True,
    )
    return EntryPoint(setter, _set_key), EntryPoint(wipe, _wipe)


SET_ENCRYPT_KEY, WIPE_KEY = _functions(backward=False)
SET_DECRYPT_KEY, WIPE_DECRYPT_KEY = _functions(backward=True)
