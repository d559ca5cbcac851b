"""Puts a described mode's functions together, as a Mode."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from ...abi.signatures import Signature
from ...program.engine import Engine
from ...program.mode import EntryPoint, Mode
from ...program.program import Program
from .. import counter, keys, streaming
from .both_ways import both_ways
from .functions import one_shot, set_key
from .pieces import InPieces
from .plan import ModePlan
from .selftest import ModeSelfTest
from .signatures import interface_of
from .toolbox import Toolbox

_NEEDS = {"update": ("init",), **dict.fromkeys(("final", "final_verify"), ("init", "update"))}
_CAUTIONS = {
    "aead": (
        "Never use a nonce twice under one key, even across resets.",
        "Use nothing from open unless it returns OK.",
    ),
    "mac": ("A MAC hides nothing, and does not stop an old message from being replayed.",),
    "hash": ("A hash has no key: anyone can make the digest of a changed message.",),
}
_XOR = replace(counter.XOR, signature=counter.XOR.signature._replace(result="void"), admit=None)


def described_mode(tools: Toolbox, fixed: Mapping[str, int] | None, may_merge: bool) -> Mode:
    """The mode of a construction. A built-in key has `fixed` lengths of "nonce" and "tag".

    If it `may_merge`, one routine serves both `seal` and `open` where that can be done.
    """
    plan, construction = ModePlan(tools, fixed), tools.construction
    bodies: dict[str, Callable[[Program], None]] = {
        "set_key": partial(set_key, plan),
        "verify": partial(one_shot, plan, "mac"),
        **{function: partial(one_shot, plan, function) for function in construction.functions},
    }
    if may_merge and construction.kind == "aead" and (both := both_ways(plan)):
        bodies |= {"seal": partial(both.call, opens=False), "open": partial(both.call, opens=True)}
    state_bytes = 0
    if construction.in_pieces:
        pieces = InPieces(plan)
        bodies |= {"init": pieces.init, "update": pieces.update}
        bodies |= dict.fromkeys(("final", "final_verify"), pieces.final)
        state_bytes = plan.setting.parts * pieces.size

    def entry(signature: Signature) -> EntryPoint:
        def body(program: Program, engine: Engine) -> None:
            bodies[signature.name](program)

        wipes = {each.signature.name: each.body for each in (keys.WIPE_KEY, streaming.WIPE_STATE)}
        return EntryPoint(
            signature, wipes.get(signature.name, body), needs=_NEEDS.get(signature.name, ())
        )

    def selftest(program: Program, present: Mapping[str, Signature], key_bytes: int) -> None:
        ModeSelfTest(plan, program, present).write(key_bytes, state_bytes)

    return Mode(
        name=construction.name,
        summary="",
        kind=construction.cipher.kind,
        entry_points=tuple(map(entry, interface_of(construction))),
        self_tests=(),
        cautions=(*_CAUTIONS[construction.kind], *construction.mode.cautions),
        state_bytes=lambda cipher, parts: state_bytes,
        state_alignment=tools.habits.alignment,
        fixed_lengths=fixed,
        local_entries=(keys.SET_ENCRYPT_KEY, counter.CTR, _XOR),
        routines=tools.routines,
        selftest=selftest,
    )
