"""Safe Rust functions around a module's C functions, made from the roles of their parameters."""

from dataclasses import dataclass, field

from ..abi.module import Module
from ..abi.signatures import Parameter, Role, Signature
from .render import quoted_sizes

_BLOCK = "[u8; BLOCK_BYTES]"
_STATE = "State"


@dataclass
class RustFunction:
    """One safe function, which makes one call."""

    signature: Signature
    name: str
    owner: str  # the type whose method it is, or nothing
    contract: str
    is_in_place: bool
    parameters: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # conditions on the lengths of its slices
    statements: list[str] = field(default_factory=list)  # before the call
    arguments: list[str] = field(default_factory=list)
    value: str = "()"
    value_type: str = "()"

    @property
    def may_fail(self) -> bool:
        return self.signature.has_status or bool(self.refusals)

    def reads(self, name: str, rust_type: str) -> str:
        self.parameters.append(f"{name}: &{rust_type}")
        return f"{name}.as_ptr()"

    def writes(self, name: str, rust_type: str) -> str:
        self.parameters.append(f"{name}: &mut {rust_type}")
        return f"{name}.as_mut_ptr()"

    def returns(self, name: str, rust_type: str, start: str) -> None:
        self.statements.append(f"let mut {name} = {start};")
        self.value, self.value_type = name, rust_type


class RustInterface:
    """A function is a method of the state or key structure that it takes, if it takes one.

    Every pointer comes from a reference whose type or length covers all that the call touches.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        # Dropping a structure wipes it, even where --only has left these out.
        self.calls = [each for each in module.signatures.values() if Role.WIPED not in each.roles]
        self.keys = {} if module.built_in_key else {_type_name(k): k for k in module.key_sizes}
        self.has_state = any(each.takes_state for each in self.calls)
        # A state borrows its key, so that no message can change keys halfway.
        self.state_has_key = bool(self.keys) and any(
            each.takes_state and each.key_type for each in self.calls
        )
        kind = module.construction.kind if module.construction else ""
        self.lengths = {"aead": ("nonce", "tag"), "mac": ("tag",)}.get(kind, ())
        # The lengths that a setter binds a key to are part of the key's type.
        self.generics = [name.upper() for name in self.lengths if not module.built_in_key]

    @property
    def constants(self) -> dict[str, tuple[int, str]]:
        """Each one's value, and what it is the length of."""
        module, construction = self.module, self.module.construction
        found = {"KEY_BYTES": (module.key_length, "a key")} if module.key_length else {}
        if not construction:
            found["BLOCK_BYTES"] = module.cipher.block_bytes, "a block"
        elif construction.kind == "hash":
            found["DIGEST_BYTES"] = construction.tag_size, "a digest"
        for name in self.lengths:
            what = f"a {name}" + (", unless the key's type names another" if self.generics else "")
            found[f"{name.upper()}_BYTES"] = module.usual_length(name), what
        return found

    def functions(self, owner: str) -> list[RustFunction]:
        return [
            self._function(signature, owner, in_place)
            for signature in self.calls
            if self._owner(signature) == owner
            for in_place in ((False, True) if Role.OUT in signature.roles else (False,))
        ]

    def type_of(self, owner: str, *, declared: bool = False) -> str:
        """The generic arguments of a structure, or the parameters that declare them."""
        if owner == _STATE and not self.state_has_key:
            return ""
        listed = ["'k"] if owner == _STATE else []
        listed += [f"const {name}: usize" if declared else name for name in self.generics]
        return f"<{', '.join(listed)}>" if listed else ""

    @staticmethod
    def foreign(parameter: Parameter) -> str:
        if parameter.is_pointer:
            return "*const u8" if parameter.c_type.startswith("const") else "*mut u8"
        return {"size_t": "usize", "uint32_t": "u32"}[parameter.c_type.strip()]

    def _owner(self, signature: Signature) -> str:
        if Role.NEW_STATE in signature.roles:
            return _type_name("key") if self.state_has_key else ""
        if signature.takes_state:
            return _STATE
        return _type_name(signature.key_type) if signature.key_type and self.keys else ""

    def _function(self, signature: Signature, owner: str, in_place: bool) -> RustFunction:
        name = {"final": "finalize"}.get(signature.name, signature.name)  # Rust reserves the word
        if signature.sets_key:
            name = "from_shares" if Role.SHARE in signature.roles else "new"
        elif Role.REFRESHED in signature.roles:
            name = "refresh"
        contract = signature.contract.format(**quoted_sizes(self.module))
        function = RustFunction(signature, name + "_in_place" * in_place, owner, contract, in_place)
        if owner and not signature.sets_key:
            is_changed = not {Role.STATE, Role.REFRESHED}.isdisjoint(signature.roles)
            function.parameters.append("&mut self" if is_changed else "&self")
        function.arguments = [self._argument(function, each) for each in signature.parameters]
        return function

    def _argument(self, function: RustFunction, parameter: Parameter) -> str:
        """What the call gets for `parameter`. Adds to `function` whatever that needs."""
        name = parameter.name
        match parameter.role:
            case Role.KEYS if self.module.built_in_key:
                return "core::ptr::null()"
            case Role.KEYS:
                return f"self.{'key.' * (function.owner == _STATE)}bytes.as_ptr()"
            case Role.NEW_KEYS:
                size = self.module.key_sizes[self.keys[function.owner]]
                function.returns("filled", "Self", f"Self {{ bytes: [0; {size}] }}")
                return "filled.bytes.as_mut_ptr()"
            case Role.NEW_STATE:
                fields = f"bytes: [0; {self.module.state_bytes}]"
                fields += ", key: self" * self.state_has_key
                rust_type = _STATE + self.type_of(_STATE).replace("'k", "'_")
                function.returns("state", rust_type, f"{_STATE} {{ {fields} }}")
                return "state.bytes.as_mut_ptr()"
            case Role.STATE | Role.REFRESHED:
                return "self.bytes.as_mut_ptr()"
            case Role.LAST_STATE:
                return "self.bytes.as_ptr()"
            case Role.KEY | Role.SHARE:
                return function.reads(name, "[u8; KEY_BYTES]")
            case Role.OUT | Role.IN | Role.LENGTH | Role.BLOCKS:
                return _message_argument(function, parameter.role)
            case Role.IN_PLACE | Role.COUNTER_BLOCK | Role.IV:
                return function.writes(name, _BLOCK)
            case Role.NONCE if self.lengths:
                return function.reads(name, f"[u8; {self._length('nonce')}]")
            case Role.NONCE:
                return function.reads(name, f"[u8; {parameter.suffix[1:-1] or 'BLOCK_BYTES'}]")
            case Role.AD:
                return function.reads("ad", "[u8]")
            case Role.AD_LENGTH:
                return "ad.len()"
            case Role.TAG:
                return function.reads(name, f"[u8; {self._length('tag')}]")
            case Role.NEW_TAG:
                length = self._length("tag" if self.lengths else "digest")
                function.returns(name, f"[u8; {length}]", f"[0; {length}]")
                return f"{name}.as_mut_ptr()"
            case Role.NONCE_LENGTH:
                return self._length("nonce")
            case Role.TAG_LENGTH:
                return self._length("tag")
            case Role.NUMBER:
                function.parameters.append(f"{name}: u32")
                return name
            case Role.WIPED | Role.OTHER:
                raise AssertionError(f"no safe function takes {name}")

    def _length(self, name: str) -> str:
        return name.upper() + ("" if self.generics else "_BYTES")


def _message_argument(function: RustFunction, role: Role) -> str:
    """A message is two slices of one length, or one buffer. A single block is an array."""
    is_bulk = function.signature.is_bulk
    rust_type = "[u8]" if is_bulk else _BLOCK
    length = "length" if function.is_in_place else "input.len()"
    if role is Role.LENGTH:
        return length
    if role is Role.BLOCKS:
        function.refusals.append(f"{length} % BLOCK_BYTES != 0")
        return f"{length} / BLOCK_BYTES"
    if function.is_in_place:
        if role is Role.OUT:
            function.statements += ["let length = buffer.len();"] * is_bulk
            function.statements.append(f"let start = {function.writes('buffer', rust_type)};")
        return "start"
    if role is Role.IN:
        return function.reads("input", rust_type)
    function.refusals += [f"out.len() != {length}"] * is_bulk
    return function.writes("out", rust_type)


def _type_name(c_name: str) -> str:
    return c_name.title().replace("_", "")
