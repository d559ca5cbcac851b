"""The C interface of each kind of described mode."""

from ...abi.signatures import IN, KEYS, LENGTH, OUT, STATE, Parameter, Role, Signature
from ...constructions.construction import Construction, ModeKind
from ..keys import SET_ENCRYPT_KEY, WIPE_KEY
from ..streaming import WIPE_STATE

_NEW_TAG = Parameter("tag", "uint8_t *", role=Role.NEW_TAG)
_TAG = Parameter("tag", "const uint8_t *", role=Role.TAG)
_DIGEST = _NEW_TAG._replace(name="digest")
_NONCE_LENGTH = Parameter("nonce_length", "size_t ", role=Role.NONCE_LENGTH)
_TAG_LENGTH = Parameter("tag_length", "size_t ", role=Role.TAG_LENGTH)
_BESIDE = (
    Parameter("nonce", "const uint8_t *", role=Role.NONCE),
    Parameter("ad", "const uint8_t *", role=Role.AD),
    Parameter("ad_length", "size_t ", role=Role.AD_LENGTH),
)
_NEW_STATE = STATE._replace(role=Role.NEW_STATE)
_LAST_STATE = Parameter("s", "const {P}_state *", role=Role.LAST_STATE)
_REFUSALS = (
    "or, with nothing written, TOO_LONG past the mode's limit, or BAD_LENGTH for a refused key."
)
_VERDICT = (
    "The comparison takes a fixed time. Returns OK only if the tag is right, and else BAD_TAG"
)


def _setter(allowed: str, *lengths: Parameter) -> Signature:
    contract = (
        f"Fills *k from the {{key}} bytes at key, and binds it to {allowed}. Returns OK; or "
        "BAD_LENGTH, and then every function refuses *k."
    )
    parameters = *SET_ENCRYPT_KEY.signature.parameters, *lengths
    return Signature("set_key", parameters, contract, "uint32_t")


def _keyed(name: str, contract: str, *parameters: Parameter, vector_mode: str = "mac") -> Signature:
    return Signature(name, (KEYS, *parameters), contract, "uint32_t", vector_mode=vector_mode)


def _in_pieces(whole: Signature, name: str, contract: str, *parameters: Parameter) -> Signature:
    keys = [KEYS] if whole.key_type else []
    return Signature(
        name, (*keys, *parameters), contract, whole.result, is_companion=True, one_shot=whole
    )


def _streaming(whole: Signature, end: Parameter) -> tuple[Signature, ...]:
    return (
        _in_pieces(whole, "init", "Starts a message that comes in pieces.", _NEW_STATE),
        _in_pieces(whole, "update", "Adds the next length bytes to it.", STATE, IN, LENGTH),
        _in_pieces(
            *(whole, "final"),
            f"Writes the {end.name} of all the pieces so far, as {whole.name} would of them "
            "joined.",
            *(_LAST_STATE, end),
        ),
    )


_SEAL = _keyed(
    "seal",
    "Encrypts length bytes, and writes the tag that covers them, the nonce and the associated "
    f"data ad, which is not encrypted. Returns OK; {_REFUSALS}",
    *(OUT, _NEW_TAG, IN, LENGTH, *_BESIDE),
    vector_mode="aead",
)._replace(may_refuse=True)
_OPEN = _keyed(
    "open",
    f"Checks and decrypts what seal made. {_VERDICT}, with out zeroed; {_REFUSALS}",
    *(OUT, _TAG, IN, LENGTH, *_BESIDE),
    vector_mode="aead",
)._replace(may_refuse=True)
_MAC = _keyed(
    "mac",
    "Writes the tag of length bytes. Returns OK; or BAD_LENGTH for a refused key.",
    *(_NEW_TAG, IN, LENGTH),
)
_VERIFY = _keyed("verify", f"Checks the tag of length bytes. {_VERDICT}.", _TAG, IN, LENGTH)
_HASH = Signature(
    "hash",
    (_DIGEST, IN, LENGTH),
    "Writes the {digest} bytes of the digest of length bytes.",
    vector_mode="hash",
)
_WIPE_STATE = WIPE_STATE.signature._replace(contract="Zeroes *s, which holds some of the message.")

INTERFACES: dict[ModeKind, tuple[Signature, ...]] = {
    "aead": (
        _setter("nonces of {nonces} bytes and tags of {tags} bytes", _NONCE_LENGTH, _TAG_LENGTH),
        *(_SEAL, _OPEN, WIPE_KEY.signature),
    ),
    "mac": (
        *(_setter("tags of {tags} bytes", _TAG_LENGTH), _MAC, _VERIFY),
        *_streaming(_MAC, _NEW_TAG),
        _in_pieces(
            *(_VERIFY, "final_verify"),
            f"Checks the tag of all the pieces so far. {_VERDICT}.",
            *(_LAST_STATE, _TAG),
        ),
        *(WIPE_KEY.signature, _WIPE_STATE),
    ),
    "hash": (_HASH, *_streaming(_HASH, _DIGEST), _WIPE_STATE),
}


def interface_of(construction: Construction) -> list[Signature]:
    """The functions of its kind. Those that have a state need a message that can come in pieces."""
    return [
        signature
        for signature in INTERFACES[construction.kind]
        if construction.in_pieces or not signature.takes_state
    ]
