"""Whether a header has the interface that a job's cipher, mode and variant call for."""

from dataclasses import replace

from ...isa import ALL_TARGETS, PORTABLE
from .. import names
from ..abi.signatures import Role, Signature
from ..errors import InputError
from ..modes.selftest import SELFTEST
from ..options import Options
from ..pipeline.choices import choose_protection
from ..pipeline.exports import runs_rounds
from ..program.mode import EntryPoint
from ..program.protection import Protection
from .header_facts import Declarations, HeaderNumbers
from .jobs import Job

_MOST_BYTES = 1 << 20  # of a structure, or of the stack
_MOST_BATCH = 256
_MEND = "name the cipher, mode and variant that the file was made for"


def signatures_for(job: Job) -> dict[str, Signature]:
    """All that a file of this job may export."""
    offered = [each for each in job.offered if job.subject.traced.backward or not each.backward]
    entries = [EntryPoint(each, lambda program, engine: None) for each in (*offered, SELFTEST)]
    return {each.signature.name: each.signature for each in _protection(job).interface(entries)}


def _protection(job: Job) -> Protection:
    options = Options(protection=job.asked_variant.options.protection)
    variant = replace(job.variant, options=options)
    return choose_protection(ALL_TARGETS[job.target], variant, job.construction is not None)


def disagreement(job: Job, declared: Declarations) -> str | None:
    """How the header's functions differ from the job's, in words that follow its name."""
    signatures, prefix = signatures_for(job), declared.prefix
    for name, result in declared.results.items():
        if name not in signatures:
            return f"declares {prefix}_{name}, which {job} does not have; {_MEND}"
        if result != (wanted := signatures[name].result):
            return f"has {prefix}_{name} return {result}, and in {job} it returns {wanted}; {_MEND}"
    if declared.is_bitsliced and job.asked_variant.options.protection != "bitsliced":
        return f"is that of bitsliced code, which {job} is not; {_MEND}"
    if declared.uses_random != _protection(job).uses_random:
        has = "declares" if declared.uses_random else "lacks"
        return f"{has} {prefix}_random, unlike {job}; {_MEND}"
    return None


def check_promises(job: Job, declared: Declarations, header: str) -> None:
    """Refuse a header that lacks a function, or a promise, on which the user or a check relies."""
    offered, options = signatures_for(job), job.asked_variant.options
    present = [offered[name] for name in declared.results]
    for given in options.only or ():
        if not names.find(given, declared.results):
            raise InputError(f"{header} declares no function {given!r}; leave it out of --only")
    if job.asked_variant.avoids_lookups and declared.secret_tables:
        raise InputError(f"{header} lets secrets index tables, and {job} does not; {_MEND}")
    guard = ALL_TARGETS[job.target].guard
    may_misalign = guard and guard.forbids_misaligned and not declared.strict_alignment
    for flag, is_broken in (
        ("--clear-stack", options.clear_stack and not declared.clears_stack),
        ("--strict-alignment", options.strict_alignment and may_misalign),
    ):
        if is_broken:
            raise InputError(f"{header} does not make the promise of {flag}; drop that flag")
    _check_key(job, present, header)
    if missing := _missing_partner(present, has_key=bool(options.key)):
        raise InputError(
            f"{header} declares no {missing}; use the header that came with the source"
        )


def _check_key(job: Job, present: list[Signature], header: str) -> None:
    key, length = job.options.key, (job.construction or job.subject.traced).key_bytes
    is_built_in = any(each.key_type for each in present) and not any(s.sets_key for s in present)
    if is_built_in and not key:
        raise InputError(
            f"{header} has no setter, so its key is built in; give that key with --key"
        )
    if key and not is_built_in:
        raise InputError(f"{header} is not that of a file with a built-in key; drop --key")
    if key and len(key) != length:
        raise InputError(
            f"the key has {len(key)} bytes, and {job.name} takes {length}; "
            f"give a key of {2 * length} hex digits"
        )


def _missing_partner(present: list[Signature], has_key: bool) -> str | None:
    """What a caller would need in order to use one of these functions."""
    roles = {role for each in present for role in each.roles}
    filled = {each.key_type for each in present if each.sets_key}
    if not any(map(runs_rounds, present)):
        return "function that runs the cipher"
    for each in present:
        if Role.KEYS in each.roles and not has_key and each.key_type not in filled:
            return f"setter for {each.name}"
        if Role.STATE in each.roles and Role.NEW_STATE not in roles:
            return f"init for {each.name}"
        if Role.LAST_STATE in each.roles and Role.STATE not in roles:
            return f"update for {each.name}"
    return None


def check_numbers(job: Job, declared: Declarations, numbers: HeaderNumbers, header: str) -> None:
    if objection := _wrong_size(job, numbers):
        raise InputError(f"{header} {objection}; {_MEND}")
    if objection := _unfit(job, declared, numbers):
        raise InputError(f"{header} {objection}; use the header that came with the source")


def _wrong_size(job: Job, numbers: HeaderNumbers) -> str | None:
    cipher, construction, options = job.subject.traced, job.construction, job.options
    sizes = {"key": (construction or cipher).key_bytes}
    if not construction or cipher.kind == "block":
        sizes["block"] = cipher.block_bytes
    for name, size in sizes.items():
        if (found := numbers.macros.get(f"{name.upper()}_BYTES", 0)) != size:
            return f"has a {name} of {found} bytes, and {job.name} one of {size}"
    for name, asked in (("nonce", options.nonce_bytes), ("tag", options.tag_bytes)):
        fixed = numbers.macros.get(f"{name.upper()}_BYTES")
        if construction and options.key and fixed is not None:
            lengths = construction.nonce_lengths if name == "nonce" else construction.tag_lengths
            if fixed not in lengths or asked not in (None, fixed):
                wanted = construction.allowed(name) if asked is None else asked
                return f"binds its key to a {name} of {fixed} bytes, not of {wanted}"
    return None


def _unfit(job: Job, declared: Declarations, numbers: HeaderNumbers) -> str | None:
    macro, offered = declared.prefix.upper(), signatures_for(job)
    if numbers.misdirected:
        return f"makes C call other code than {declared.prefix}_{numbers.misdirected[0]}"
    if job.target != PORTABLE.name and "STACK_BYTES" not in numbers.macros:
        return f"does not define {macro}_STACK_BYTES"
    for each in map(offered.__getitem__, declared.results):
        for structure in filter(None, (each.key_type, "state" * each.takes_state)):
            if structure not in numbers.sizes:
                return f"does not define {declared.prefix}_{structure}"
    if max([numbers.macros.get("STACK_BYTES", 0), *numbers.sizes.values()]) > _MOST_BYTES:
        return f"asks for a stack or a structure of over {_MOST_BYTES} bytes"
    if not 1 <= numbers.macros.get("BATCH_BLOCKS", 1) <= _MOST_BATCH:
        return f"has a {macro}_BATCH_BLOCKS outside 1 to {_MOST_BATCH}"
    return None
