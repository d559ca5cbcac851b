"""Encrypts, decrypts and permutes bytes in Python, for tests and tools. None is constant-time."""

from ..constructions.construction import ModeKind, kind_of
from ..describe.ciphers import NONCE_BYTES, Cipher
from ..describe.execute import key_stream, run_blocks
from ..errors import InputError
from ..names import with_mode
from .modes import described_mode, subject_and_mode
from .subjects import CipherArgument, Subject

BytesLike = bytes | bytearray | memoryview

_COUNTERS = 2**32
_USES = {
    "aead": "is authenticated encryption; use seal() and unseal()",
    "mac": "is a MAC; use mac() and verify_mac()",
    "hash": "is a hash; use digest()",
}


def encrypt(
    cipher: CipherArgument,
    data: BytesLike,
    *,
    key: BytesLike,
    nonce: BytesLike | None = None,
    counter: int = 0,
) -> bytes:
    """Encrypt whole blocks, each by itself; or any message with a stream cipher.

    A stream cipher needs a `nonce`, and `counter` numbers its first block.
    """
    return _crypt(cipher, data, key, nonce, counter, backward=False)


def decrypt(
    cipher: CipherArgument,
    data: BytesLike,
    *,
    key: BytesLike,
    nonce: BytesLike | None = None,
    counter: int = 0,
) -> bytes:
    """Undo `encrypt`."""
    return _crypt(cipher, data, key, nonce, counter, backward=True)


def permute(cipher: CipherArgument, state: BytesLike, *, inverse: bool = False) -> bytes:
    """Put one state through a permutation, or through its inverse."""
    subject = _bare_cipher(cipher)
    described = subject.cipher
    with subject.importable():
        outline = described._outline
        if outline.kind != "permutation":
            raise InputError(f"{subject.name} is a {outline.kind} cipher; use encrypt()")
        state = checked_bytes(state, "state", subject.name, outline.block_bytes)
        return run_blocks(described, b"", state, backward=inverse)


def _bare_cipher(cipher: CipherArgument) -> Subject:
    subject, mode = subject_and_mode(cipher, None)
    if description := described_mode(subject, mode):
        raise wrong_function(with_mode(subject.name, mode), kind_of(description))
    if mode:
        raise InputError(f"{mode} has no Python function; name {subject.name} for single blocks")
    return subject


def wrong_function(name: str, kind: ModeKind) -> InputError:
    return InputError(f"{name} {_USES[kind]}")


def _crypt(
    cipher: CipherArgument,
    data: BytesLike,
    key: BytesLike,
    nonce: BytesLike | None,
    counter: int,
    backward: bool,
) -> bytes:
    subject = _bare_cipher(cipher)
    described = subject.cipher
    with subject.importable():
        name, outline = subject.name, described._outline
        if outline.kind == "permutation":
            raise InputError(f"{name} is a permutation, and takes no key; use permute()")
        data, key = checked_bytes(data, "data"), checked_bytes(key, "key", name, outline.key_bytes)
        if outline.kind == "stream":
            if nonce is None:
                raise InputError(f"{name} is a stream cipher; pass nonce=, of {NONCE_BYTES} bytes")
            nonce = checked_bytes(nonce, "nonce", name, NONCE_BYTES)
            return _xor_stream(described, data, key, nonce, counter)
        if nonce is not None or counter:
            raise InputError(f"{name} is a block cipher; drop the nonce and the counter")
        if len(data) % (size := outline.block_bytes):
            raise InputError(f"the data has {len(data)} bytes; {name} takes whole blocks of {size}")
        return run_blocks(described, key, data, backward=backward)


def _xor_stream(cipher: Cipher, data: bytes, key: bytes, nonce: bytes, counter: int) -> bytes:
    blocks = -(-len(data) // cipher._outline.block_bytes)
    last = _COUNTERS - max(blocks, 1)
    if not isinstance(counter, int) or not 0 <= counter <= last:
        raise InputError(
            f"the counter is {counter!r}; use 0 to {last}, so that it cannot wrap in this message"
        )
    stream = key_stream(cipher, key, nonce, range(counter, counter + blocks))
    return (int.from_bytes(data) ^ int.from_bytes(stream[: len(data)])).to_bytes(len(data))


def checked_bytes(value: object, what: str, cipher: str = "", length: int | None = None) -> bytes:
    if not isinstance(value, BytesLike):
        raise InputError(
            f"the {what} is of type {type(value).__name__}; pass bytes, as from bytes.fromhex()"
        )
    data = bytes(value)
    if length not in (None, len(data)):
        raise InputError(f"the {what} has {len(data)} bytes; {cipher} needs {length}")
    return data
