"""What a built-in key rules out: some options, and the functions that write key structures."""

from collections.abc import Sequence

from .. import names
from ..abi.signatures import Role
from ..errors import InputError
from ..program.mode import EntryPoint
from .context import Context


def without_key_structures(offered: Sequence[EntryPoint], context: Context) -> list[EntryPoint]:
    """The functions that remain if the key is built in. Raises InputError if it cannot be."""
    _check_key(context)
    kept = [e for e in offered if not e.signature.key_type or Role.KEYS in e.signature.roles]
    gone = [entry.signature.name for entry in offered if entry not in kept]
    for given in context.options.only or ():
        if name := names.find(given, gone):
            raise InputError(
                f"with --key there is no key structure, and so no {name}; leave it out of --only"
            )
    return kept


def _check_key(context: Context) -> None:
    cipher, options = context.cipher, context.options
    length = (context.construction or cipher).key_bytes
    assert options.key is not None
    if not length:
        raise InputError(f"{cipher.name} has no key; drop --key")
    if len(options.key) != length:
        raise InputError(
            f"the key has {len(options.key)} bytes, and {cipher.name} takes {length}; "
            f"give a key of {2 * length} hex digits"
        )
    if (options.protection or "").startswith("masked"):
        raise InputError(
            f"{options.protection} needs the key in fresh shares, and a built-in key has none; "
            "drop --key, or use a variant that is not masked"
        )
    if context.derives_keys():
        raise InputError(
            "--key builds the round keys in, so none are made on the fly; "
            "use --keys stored, or drop --key"
        )
