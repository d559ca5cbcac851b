"""Turns the names on a command line into the modules to compile."""

import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from ...isa import ALL_TARGETS, TARGETS
from ...isa.chips import choose_target
from ...isa.part_numbers import flash_bytes
from .. import names
from ..abi import prefixes
from ..abi.module import START_UP_BYTES, Module
from ..abi.signatures import Signature
from ..constructions.construction import Construction
from ..errors import CheckError, InputError, TooBig, Unmaskable
from ..modes.catalog import mode_for
from ..modes.described.signatures import interface_of
from ..options import Options, Variant
from ..pipeline.compiler import compile_module
from ..pipeline.context import Watch
from ..pipeline.exports import plain_names
from ..simulation.machine import Platform
from . import advice
from .modes import (
    check_fixed_lengths,
    construction_of,
    subjects_and_mode,
    takes_variant,
    ways_to_mask,
)
from .results import IdleOptionWarning, Progress
from .subjects import CipherArgument, Subject
from .too_big import way_to_fit

_FEW_CIPHERS = 3


class Refusal(InputError):
    """The compiler will not make this one module, though it may make others of the cipher."""


@dataclass(frozen=True)
class Job:
    """One cipher on one target in one variant."""

    subject: Subject
    target: str
    variant: Variant
    options: Options
    chosen: Options | None = None  # what the search for its budgets chose, once that has run

    def __str__(self) -> str:
        return f"{self.name} {self.target} {self.variant.name}"

    @property
    def name(self) -> str:
        """The cipher's name, followed by the mode's."""
        return names.with_mode(self.subject.name, self.options.mode_name)

    @property
    def construction(self) -> Construction | None:
        return construction_of(self.subject, self.options.mode_name)

    @property
    def offered(self) -> Sequence[Signature]:
        """The functions of its mode, before a protection or --only changes them."""
        if construction := self.construction:
            return interface_of(construction)
        entries = mode_for(self.subject.traced, self.options.mode_name).entry_points
        return [entry.signature for entry in entries]

    def checked_prefix(self, prefix: str | None) -> str:
        """The prefix of files that the user keeps, which is never altered to fit."""
        chosen = self._default_prefix if prefix is None else prefix
        if objection := prefixes.objection(chosen):
            raise InputError(f"the prefix {chosen!r} {objection}")
        return chosen

    @property
    def platform(self) -> Platform:
        return ALL_TARGETS[self.target].platform()

    @property
    def settled_variant(self) -> Variant:
        """The variant, with the target's own choices and then the user's."""
        return ALL_TARGETS[self.target].settled(self.asked_variant)

    @property
    def asked_variant(self) -> Variant:
        """The variant, with the search's choices and then the user's."""
        return self.variant.overridden(self.chosen or Options()).overridden(self.options)

    def fitted(self, workers: int = 1, progress: Progress | None = None) -> "Job":
        """The job with the choices that suit its budgets, if it has any."""
        if self.chosen or not (self.options.flash or self.options.ram):
            return self
        from .budget import quickest_within, search  # which load the emulators

        return replace(self, chosen=quickest_within(self, search(self, workers, progress)).choices)

    def compile(
        self, prefix: str | None = None, flags: Sequence[str] = (), watch: Watch | None = None
    ) -> Module:
        """Compile the module. `flags` are further words of the command that its files record."""
        if prefix is None:
            prefix = "cipher" if prefixes.objection(self._default_prefix) else self._default_prefix
        try:
            return self.fitted().translate(prefix, self.command(prefix, flags), watch)
        except TooBig as error:
            way = way_to_fit(self, lambda other: other.command(prefix, flags, as_typed=True))
            raise InputError(f"{error}; {way}") from None
        except Unmaskable as error:
            assert self.construction
            way = ways_to_mask(self.construction.kind, self.subject)
            raise InputError(f"{error}; {way}, or do without masking") from None

    def translate(self, prefix: str, command: str, watch: Watch | None = None) -> Module:
        """Compile the module, with no advice for code that is too big."""
        subject, variant = self.subject, self.asked_variant
        target = ALL_TARGETS[self.target]
        protection = variant.options.protection or "none"
        if protection not in target.protections:
            homes = (name for name, each in TARGETS.items() if protection in each.protections)
            raise InputError(
                f"{protection} is not made for {target.name}, only for {', '.join(homes)}; "
                "drop --protection, or choose another target"
            )
        if self.variant.options.tables == "circuits" and variant.options.tables != "circuits":
            raise InputError(
                f"{variant.name} has no tables for a secret to index; "
                "drop --tables, or use the variant fast"
            )
        caveats, targets = subject.caveats, list(TARGETS.values())
        if self.chosen and (flags := " ".join(option_flags(self.chosen))):
            caveats += (f"Chosen to fit the budget: {flags}",)
        return compile_module(
            subject.traced,
            target,
            variant,
            prefix,
            command,
            caveats,
            targets,
            watch,
            self.construction,
        )

    def idle_flags(self, module: Module, flags: Sequence[str] = ()) -> list[str]:
        """The user's options that change nothing in `module`, compiled with these `flags`."""
        return advice.idle_flags(self, module, self.command(module.prefix, flags))

    def compile_and_warn(self, workers: int = 1, progress: Progress | None = None) -> Module:
        """Compile a command's one module, and warn of each option that changes nothing."""
        job = self.fitted(workers, progress)
        module = job.compile()
        for flag in job.idle_flags(module):
            warnings.warn(advice.idle_warning(flag, [self]), IdleOptionWarning, stacklevel=3)
        return module

    def compile_among_many(self) -> Module:
        """Compile one module of several. The compiler's errors then name the job."""
        return self._among_many

    def fitted_among_many(self) -> "Job":
        with self._named_in_errors():
            return self.fitted()

    @cached_property
    def _among_many(self) -> Module:
        with self._named_in_errors():
            return self.compile()

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        _ = (
            self.subject.traced,
            self.construction,
        )  # a mistake in the description is no fault of one job
        try:
            yield
        except InputError as error:
            raise Refusal(f"{self}: {error}") from None
        except CheckError as error:
            raise CheckError(f"{self}: {error}") from None

    @property
    def _default_prefix(self) -> str:
        return self.name.replace("-", "_")

    def command(self, prefix: str, flags: Sequence[str] = (), *, as_typed: bool = False) -> str:
        """The command that emits the module. Only `as_typed` does it name a file's folder."""
        words = ["roundsmith", "emit", self.subject.typed if as_typed else self.subject.argument]
        words += ["--target", self.target, "--variant", self.variant.name]
        if prefix != self._default_prefix:
            words += ["--prefix", prefix]
        options, users = self.options, self.subject.user_mode
        if users and users.name == options.mode:
            options = replace(options, mode=users.typed if as_typed else users.argument)
        return shlex.join([*words, *option_flags(options), *flags])


def option_flags(options: Options) -> list[str]:
    """The words of a command line that give `options`."""
    return advice.flags_of(asdict(options))


def targets_on(kind: type) -> list[str]:
    """The targets whose platform is of that kind. It loads them all."""
    return [name for name, target in TARGETS.items() if isinstance(target.platform(), kind)]


def plan(
    cipher: CipherArgument | None, target: str | None, variant: str | None, options: Options | None
) -> list[Job]:
    """The jobs for every combination of these names that exists. None stands for all."""
    asked = options = options or Options()
    subjects, mode = subjects_and_mode(cipher, options.mode)
    options = replace(options, mode=mode, only=options.only and plain_names(options.only))
    for subject in subjects:
        check_fixed_lengths(subject, options)
    targets = list(TARGETS) if target is None else [choose_target(target)]
    if options.ram and not options.flash and (flash := flash_bytes(target or "")):
        options = replace(options, flash=flash - START_UP_BYTES)  # or the quickest may not fit
    # A variant that is asked for by name gets its chance, or the compiler's own reason.
    named = cipher is not None and target is not None and variant is not None
    jobs = [
        Job(subject, each, offered, options)
        for subject in subjects
        for each in targets
        for offered in subject.variants(ALL_TARGETS[each], only_suited=not named).values()
        if variant is not None or takes_variant(subject, mode, offered)
    ]
    if variant is None:
        return jobs
    if chosen := [job for job in jobs if names.find(variant, [job.variant.name])]:
        return chosen
    suited = dict.fromkeys(job.variant.name for job in plan(cipher, target, None, asked))
    _refuse_if_elsewhere(cipher, variant, list(suited))
    raise names.unknown("variant", variant, suited)


def _refuse_if_elsewhere(cipher: CipherArgument | None, variant: str, offered: list[str]) -> None:
    def homes(cipher: CipherArgument | None) -> list[Job]:
        jobs = plan(cipher, None, None, None)
        return [job for job in jobs if names.find(variant, [job.variant.name])]

    own, built_ins = homes(cipher), homes(None)
    jobs = own or built_ins
    ciphers = dict.fromkeys(job.subject.name for job in (*own, *built_ins))
    targets = dict.fromkeys(job.target for job in jobs)
    whose = "" if own else "other ciphers on "
    if len(ciphers) <= _FEW_CIPHERS:
        whose = f"{', '.join(ciphers)} on "
    if jobs:
        raise InputError(
            f"the variant {variant!r} exists only for {whose}{', '.join(targets)}; "
            f"here, use one of {', '.join(offered)}"
        )
