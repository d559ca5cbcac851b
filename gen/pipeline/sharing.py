"""Masks a module's functions. Each gets a form for each way in which it is given shares."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from ..abi.signatures import Parameter, Role, Signature
from ..errors import CheckError
from ..ir.nodes import RANDOM, Op, nodes
from ..ir.taint import ANY_SHARE
from ..program.program import Definition
from ..program.protection import Protection
from ..protect.masking.words.frame import shared_buffers
from ..protect.masking.words.function import MaskingTask, ParamSharing, Sharing
from .lowered import Lowered
from .passes import MASK_WORDS

_SharedForm = tuple[str, tuple[ParamSharing, ...]]
_STATES = (Role.STATE, Role.NEW_STATE, Role.LAST_STATE)


def in_shares(
    plain: Mapping[str, Lowered],
    protection: Protection,
    key_bytes: Callable[[Signature], int],
    state_bytes: int,
) -> dict[str, Lowered]:
    """The sizes are those of one share of each structure. A state of no bytes is in the clear."""
    return _ModuleMasker(plain, protection, key_bytes, state_bytes).run()


class _ModuleMasker:
    def __init__(
        self,
        plain: Mapping[str, Lowered],
        protection: Protection,
        key_bytes: Callable[[Signature], int],
        state_bytes: int,
    ) -> None:
        self._plain, self._protection = plain, protection
        self._key_bytes, self._state_bytes = key_bytes, state_bytes
        self._names: dict[_SharedForm, str] = {}
        self._waiting: list[_SharedForm] = []

    def run(self) -> dict[str, Lowered]:
        for name, lowered in self._plain.items():
            if lowered.signature.is_public:
                self._name(name, self._usual(lowered.signature))
        made = {form: self._masked(*form) for form in self._waiting}  # the list grows meanwhile
        order = sorted(made, key=lambda form: list(self._plain).index(form[0]))
        return {self._names[form]: made[form] for form in order}

    def _usual(self, signature: Signature) -> tuple[ParamSharing, ...]:
        """How the caller of an exported function holds its arguments."""

        def sharing(role: Role) -> ParamSharing:
            if role in (Role.KEYS, Role.NEW_KEYS):
                return self._key_bytes(signature)
            if role is Role.KEY and Role.SHARE in signature.roles:
                return Sharing.FIRST
            return self._state_bytes if role in _STATES and self._state_bytes else Sharing.PLAIN

        return tuple(map(sharing, signature.roles))

    def _name(self, name: str, params: tuple[ParamSharing, ...]) -> str:
        if name == RANDOM:
            return name
        if (form := (name, params)) not in self._names:
            earlier = sum(each == name for each, _ in self._names)
            self._names[form] = f"{name}_{earlier + 1}" if earlier else name
            self._waiting.append(form)
        return self._names[form]

    def _takes_key_first(self, name: str) -> bool:
        return name != RANDOM and self._plain[name].context.takes_keys

    def _masked(self, name: str, params: tuple[ParamSharing, ...]) -> Lowered:
        signature, function, context = self._plain[name]
        own_name = self._names[name, params]
        is_exported = signature.is_public and own_name == name
        signature = signature._replace(name=own_name, is_public=is_exported)
        has_shares = any(node.taint & ANY_SHARE for node in nodes(function.body))
        is_plain = set(params) <= {Sharing.PLAIN} and not shared_buffers(function)
        has_state = self._state_bytes and not set(signature.roles).isdisjoint(_STATES)
        if (signature.is_companion and not has_state) or has_shares or is_plain:
            if Sharing.TOLD in params:  # it would take the masked words for plain ones
                raise CheckError(f"internal error: {name} cannot take shares; please report this")
            self._call_usual_forms(self._plain[name])
            return Lowered(signature, function, context)
        roles = signature.roles if is_exported else ()
        fresh = next(
            (at for at, r in enumerate(roles) if r in (Role.NEW_KEYS, Role.NEW_STATE)), None
        )
        task = MaskingTask(params, self._name, self._takes_key_first, fresh)
        context = replace(context, name=own_name, masking=task)
        function = context.run([MASK_WORDS], function)
        secrecy = self._protection.secrecy(Definition(signature, function, context.schedule))
        secrecy = secrecy and secrecy._replace(keeps_order=False)
        return Lowered(_told(signature, params), function, replace(context, secrecy=secrecy))

    def _call_usual_forms(self, lowered: Lowered) -> None:
        for call in (node for node in nodes(lowered.function.body) if node.op is Op.CALL):
            if callee := self._plain.get(call.callee):
                call.attr = self._name(call.callee, self._usual(callee.signature))


def _told(signature: Signature, params: tuple[ParamSharing, ...]) -> Signature:
    """With a further parameter for each distance to masks that it must be told."""
    pairs = zip(signature.parameters, params, strict=True)
    names = [parameter.name for parameter, sharing in pairs if sharing is Sharing.TOLD]
    added = (Parameter(f"{name}_apart", "size_t ") for name in names)
    return signature._replace(parameters=(*signature.parameters, *added))
