"""A job whose code is a given source file, and whose interface is that of the header beside it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...isa import ALL_TARGETS, PORTABLE
from .. import names
from ..abi.module import Module
from ..check.program import build_program
from ..errors import InputError
from ..options import FAST, Options
from ..pipeline.context import Watch
from ..simulation.machine import Violation
from .advice import compiled_or_none
from .banner import RecordedCommand, recorded_command
from .header_facts import Declarations, HeaderNumbers, read_declarations, read_numbers
from .header_match import check_numbers, check_promises, disagreement, signatures_for
from .jobs import Job, plan
from .modes import mode_summaries, subject_and_mode
from .results import Progress
from .source_files import SourceFiles, read_source_files
from .subjects import CipherArgument, built_in, built_in_constructions

_INTERFACES = (FAST.name, "bitsliced", "fault-hardened", "masked")  # variants, one of each kind


@dataclass(frozen=True, eq=False)
class ReceivedCode:
    files: Mapping[str, str] = field(repr=False)  # under the names that its prefix gives them
    declared: Declarations
    numbers: HeaderNumbers
    batch_blocks: int


@dataclass(frozen=True, kw_only=True)
class ReceivedJob(Job):
    """Nothing is compiled for it."""

    code: ReceivedCode

    def fitted(self, workers: int = 1, progress: Progress | None = None) -> Job:
        return self

    def idle_flags(self, module: Module, flags: Sequence[str] = ()) -> list[str]:
        return []

    def translate(self, prefix: str, command: str, watch: Watch | None = None) -> Module:
        declared, numbers, key = self.code.declared, self.code.numbers, self.options.key
        (source_name, source), (_, header) = self.code.files.items()
        construction, signatures = self.construction, signatures_for(self)
        sizes = {} if key else numbers.sizes
        fixed = None
        if construction and key:
            usual = construction.usual_lengths
            fixed = {n: numbers.macros.get(f"{n.upper()}_BYTES", usual[n]) for n in usual}
        return Module(
            cipher=self.subject.traced,
            target=self.target,
            platform=ALL_TARGETS[self.target].platform,
            variant=self.variant.name,
            prefix=declared.prefix,
            source_name=source_name,
            source=source,
            header=header,
            signatures={n: each for n, each in signatures.items() if n in declared.results},
            key_bytes=sizes.get("key", 0),
            decrypt_key_bytes=sizes.get("decrypt_key", 0),
            stack_bytes=numbers.macros.get("STACK_BYTES"),
            batch_blocks=self.code.batch_blocks,
            secret_tables=declared.secret_tables,
            mode=self.options.mode_name or "",
            construction=construction,
            fixed_lengths=fixed,
            key_alignments={n: each for n, each in numbers.alignments.items() if n != "state"},
            state_bytes=numbers.sizes.get("state", 0),
            state_alignment=numbers.alignments.get("state", 1),
            protection=self.asked_variant.options.protection or "none",
            uses_random=declared.uses_random,
            strict_alignment=declared.strict_alignment,
            clears_stack=declared.clears_stack,
            built_in_key=key,
            fingerprint=declared.fingerprint,
        )


def jobs_for(
    source: str | os.PathLike[str] | None,
    cipher: CipherArgument | None,
    target: str | None,
    variant: str | None,
    options: Options | None,
) -> list[Job]:
    """As `plan`; or the one job for a `source`, whose banner supplies the names that are None."""
    if source is None:
        return plan(cipher, target, variant, options)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"source is a {type(source).__name__}; pass the path of a .S file")
    files = read_source_files(Path(source))
    declared, recorded = read_declarations(files.header), recorded_command(files)
    name, options = files.source.name, options or Options()
    cipher, options = _cipher_and_mode(name, declared, recorded, cipher, options)
    target = target or recorded.flags.get("target")
    if target is None:
        raise InputError(f"{name} does not record its target; name it with --target")
    if not options.protection:
        options = replace(options, protection=recorded.options.protection)
    jobs = plan(cipher, target, variant, options) if variant else []
    jobs = jobs or _by_likelihood(plan(cipher, target, FAST.name, options)[0], recorded)
    objections = [disagreement(job, declared) for job in jobs]
    if None not in objections:
        raise InputError(f"{files.header.name} {objections[0]}")
    return [receive(jobs[objections.index(None)], files, recorded.options)]


def receive(job: Job, files: SourceFiles, made_with: Options | None = None) -> ReceivedJob:
    """Give `job` these files. They are bad input unless they build and have its interface."""
    declared, target = read_declarations(files.header), ALL_TARGETS[job.target]
    files.refuse_inclusions(declared.prefix, is_c=target is PORTABLE)
    check_promises(job, declared, files.header.name)
    texts = {
        f"{declared.prefix}.{target.suffix}": files.source.text,
        f"{declared.prefix}.h": files.header.text,
    }
    with _as_bad_input(job, files, list(texts)):
        numbers = read_numbers(declared, texts, job.platform)
        check_numbers(job, declared, numbers, files.header.name)
        batch = numbers.macros.get("BATCH_BLOCKS") or _batch_today(job, made_with or Options())
        code = ReceivedCode(texts, declared, numbers, max(batch, job.options.lanes or 1))
        received = ReceivedJob(job.subject, job.target, job.variant, job.options, code=code)
        build_program(received.compile(), job.platform)
    return received


def _cipher_and_mode(
    name: str,
    declared: Declarations,
    recorded: RecordedCommand,
    cipher: CipherArgument | None,
    options: Options,
) -> tuple[CipherArgument, Options]:
    """A description is a program, so only the user may name one that is not built in."""
    made_for = names.find(recorded.cipher or "", [*built_in(), *built_in_constructions()])
    cipher = made_for if cipher is None else cipher
    if cipher is None:
        said = (
            f"was made from {recorded.cipher!r}" if recorded.cipher else "does not name its cipher"
        )
        raise InputError(
            f"{name} {said}; name the cipher before --source, or your own copy of its description"
        )
    subject, mode = subject_and_mode(cipher, options.mode)
    given = recorded.flags.get("mode")
    is_another = made_for and subject.is_built_in and subject.name != made_for
    if is_another and declared.prefix == names.with_mode(made_for or "", given).replace("-", "_"):
        raise InputError(
            f"{name} has the interface of {made_for}, not of {subject.name}; "
            f"name {made_for}, or leave out the cipher"
        )
    if mode or subject.own_mode or not given:
        return cipher, options
    if not (mode := names.find(given, mode_summaries())):
        raise InputError(
            f"{name} was made with the mode {given!r}; "
            "give your own copy of its description with --mode"
        )
    return cipher, replace(options, mode=mode)


def _by_likelihood(job: Job, recorded: RecordedCommand) -> list[Job]:
    """The job in the recorded variant; or else in one for each kind of interface."""
    variants = job.subject.variants(ALL_TARGETS[job.target], only_suited=False)
    if name := names.find(recorded.flags.get("variant", ""), variants):
        return [replace(job, variant=variants[name])]

    return [replace(job, variant=variants[each]) for each in _INTERFACES if each in variants]


def _batch_today(job: Job, made_with: Options) -> int:
    """Older headers state no batch, so take that of the code which their command gives now."""
    like = replace(job, variant=job.variant.overridden(made_with))
    module = compiled_or_none(like, "cipher", "")
    return max(module.batch_blocks if module else 1, made_with.lanes or 1)


@contextmanager
def _as_bad_input(job: Job, files: SourceFiles, built_as: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except Violation as violation:
        text, (source, header) = str(violation), (each.name for each in files)
        if mismatch := re.search(r"header-\w+\.c:[\d:]+ \w+: (.*)|(undefined symbol: .*)", text):
            raise InputError(
                f"{header} does not fit {source} as {job}: {mismatch[1] or mismatch[2]}; "
                "use the header that came with the source, and name the right cipher"
            ) from None
        for built, name in zip(built_as, (source, header), strict=True):
            text = text.replace(f"./{built}:", f"{built}:").replace(f"{built}:", f"{name}:")
        if f"{header}:" in text:
            raise InputError(f"{header} {text}; use the header that came with the source") from None
        raise InputError(
            f"{source} for {job.target}: {text}; mend the file, or name the target that it is for"
        ) from None
