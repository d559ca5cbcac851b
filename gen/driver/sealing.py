"""Seals, opens, authenticates and hashes bytes in Python. None of this is constant-time."""

import hmac

from ..constructions.construction import Construction, ModeKind
from ..errors import ForgeryError, InputError
from ..options import ModeArgument
from .modes import construction_of, subject_and_mode, ways_to_get
from .on_bytes import BytesLike, checked_bytes, wrong_function
from .subjects import CipherArgument


def seal(
    cipher: CipherArgument,
    data: BytesLike,
    *,
    key: BytesLike,
    nonce: BytesLike,
    ad: BytesLike = b"",
    tag_bytes: int | None = None,
    mode: ModeArgument | None = None,
) -> bytes:
    """Encrypt `data`, and authenticate it with `ad`. Gives the ciphertext, followed by the tag.

    Never use a nonce twice under one key. By default the tag is the longest that the mode has.
    """
    construction = _construction(cipher, mode, "aead")
    given = _packet(construction, checked_bytes(data, "data"), key, nonce, ad)
    length = _tag_length(construction, tag_bytes)
    return b"".join(construction.run("seal", *given, length, shows_prints=True))


def unseal(
    cipher: CipherArgument,
    sealed: BytesLike,
    *,
    key: BytesLike,
    nonce: BytesLike,
    ad: BytesLike = b"",
    tag_bytes: int | None = None,
    mode: ModeArgument | None = None,
) -> bytes:
    """Undo `seal`, as `P_open` does, or raise ForgeryError."""
    construction, sealed = _construction(cipher, mode, "aead"), checked_bytes(sealed, "data")
    length = _tag_length(construction, tag_bytes)
    given, tag = _packet(construction, sealed[:-length], key, nonce, ad), sealed[-length:]
    if len(tag) < length:
        raise ForgeryError(f"the packet has {len(sealed)} bytes, and its tag alone needs {length}")
    opened = construction.run("open", *given, tag, shows_prints=True)
    _compare(tag, opened.tag, "key, nonce, ad or tag_bytes")
    return opened.output


def mac(
    cipher: CipherArgument,
    data: BytesLike,
    *,
    key: BytesLike,
    tag_bytes: int | None = None,
    mode: ModeArgument | None = None,
) -> bytes:
    """The tag of `data`. By default it is the longest that the mode has."""
    construction = _construction(cipher, mode, "mac")
    given = checked_bytes(data, "data"), _key(construction, key)
    length = _tag_length(construction, tag_bytes)
    return construction.run("mac", *given, tag=length, shows_prints=True).tag


def verify_mac(
    cipher: CipherArgument,
    data: BytesLike,
    tag: BytesLike,
    *,
    key: BytesLike,
    tag_bytes: int | None = None,
    mode: ModeArgument | None = None,
) -> None:
    """Raise ForgeryError unless `tag` is what `mac` gives, so that a sender cannot shorten it."""
    tag = checked_bytes(tag, "tag")
    right = mac(cipher, data, key=key, tag_bytes=tag_bytes, mode=mode)
    if len(tag) != len(right):
        raise ForgeryError(
            f"the tag has {len(tag)} bytes, not {len(right)}; "
            "if both ends have agreed on another length, pass it as tag_bytes"
        )
    _compare(tag, right, "key")


def digest(cipher: CipherArgument, data: BytesLike) -> bytes:
    """The hash of `data`."""
    construction = _construction(cipher, None, "hash")
    return construction.run("hash", checked_bytes(data, "data"), shows_prints=True).tag


def _construction(
    cipher: CipherArgument, mode: ModeArgument | None, kind: ModeKind
) -> Construction:
    subject, mode_name = subject_and_mode(cipher, mode)
    construction = construction_of(subject, mode_name)
    if construction is None:
        raise InputError(
            f"{subject.name} gives no {'digest' if kind == 'hash' else 'tag'} "
            f"{f'in {mode_name}' if mode_name else 'by itself'}; {ways_to_get(kind, subject)}"
        )
    if construction.kind != kind:
        raise wrong_function(construction.full_name, construction.kind)
    return construction


def _key(construction: Construction, key: object) -> bytes:
    return checked_bytes(key, "key", construction.full_name, construction.key_bytes)


def _tag_length(construction: Construction, asked: object) -> int:
    if asked is None:
        return construction.tag_lengths[-1]
    if not isinstance(asked, int):
        raise InputError(f"tag_bytes is {asked!r}; use {construction.allowed('tag')}")
    construction.check_length("tag", asked)
    return asked


def _packet(
    construction: Construction, message: bytes, key: object, nonce: object, ad: object
) -> tuple[bytes, bytes, bytes, bytes]:
    """The message, the key, the nonce and the associated data, if the mode takes them."""
    key, nonce, ad = _key(construction, key), checked_bytes(nonce, "nonce"), checked_bytes(ad, "ad")
    construction.check_length("nonce", len(nonce))
    construction.check_limits(len(message), len(nonce), len(ad))
    return message, key, nonce, ad


def _compare(given: bytes, right: bytes, agreed: str) -> None:
    if not hmac.compare_digest(given, right):
        raise ForgeryError(
            f"the tag is wrong: the message was changed, or its sender used another {agreed}"
        )
