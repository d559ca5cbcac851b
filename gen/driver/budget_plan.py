"""The combinations of choices that a search for a budget tries.

The list never depends on the budget, nor on the clock. That is what makes the result the same on
every machine, and no slower under a larger budget.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...isa import ALL_TARGETS
from ..abi.signatures import Signature
from ..backend.processor import Processor
from ..ir.nodes import BYTE, U32, nodes
from ..options import MASKED, Options, Trait
from ..pipeline.exports import runs_rounds

if TYPE_CHECKING:
    from .jobs import Job

Choices = dict[str, Any]  # fields of Options

# Compiling takes about a millisecond for each operation of a description, in each direction.
_MOST_OPERATIONS = 45_000  # in all the trials
_CIRCUIT_GROWTH = 2  # of that time, where circuits take the place of look-ups
_FEWEST_TRIALS = 6
_UNROLLINGS = (2, 4, 8, 16)
_LONGEST_BODY = 400  # operations; a loop around more costs next to nothing
_SHORT_ROUND = 20  # operations; `small` puts several such rounds in a loop's body
_UNMARKED_ROUNDS = 16  # a guess, where the description marks none

_SMALL: Choices = {"prefer": "size", "lanes": 1}
_QUICK: Choices = {"prefer": "speed"}
_ONE_QUICK_COPY = _QUICK | {"lanes": 1, "share_rounds": True}
_ON_THE_FLY: Choices = {"keys": "on-the-fly"}


def choices_to_try(job: "Job") -> list[Options]:
    """Options to put between the variant's and the user's. The first leaves all as it is."""
    given = job.variant.overridden(job.options).options
    fixed = {name for name, value in vars(given).items() if value is not None}
    if job.options.unroll is None:
        fixed.discard("unroll")  # a variant is named for its other options
    distinct: dict[object, Options] = {}
    shortlist, is_masked = _Shortlist(job), job.settled_variant.options.protection in MASKED
    for choices in shortlist.when_masked() if is_masked else shortlist.by_importance():
        options = Options(**{name: value for name, value in choices.items() if name not in fixed})
        variant = replace(job, chosen=options).settled_variant
        effect = replace(variant, options=replace(variant.options, prefer=None))
        distinct.setdefault(effect, options)
    directions = len({signature.backward for signature in _wanted(job)}) or 1
    operations = len(job.subject.traced.forward.body) * directions
    if job.settled_variant.avoids_lookups and Trait.LOOKUPS in job.subject.traits:
        operations *= _CIRCUIT_GROWTH
    return [*distinct.values()][: max(_MOST_OPERATIONS // (operations or 1), _FEWEST_TRIALS)]


def _wanted(job: "Job") -> list[Signature]:
    """The functions in the file that run the rounds."""
    cipher, only = job.subject.traced, job.options.only
    return [
        signature
        for signature in job.offered
        if runs_rounds(signature) and (cipher.backward or not signature.backward)
        if not only or signature.name in only
    ]


class _Shortlist:
    def __init__(self, job: "Job") -> None:
        target, self.cipher = ALL_TARGETS[job.target], job.subject.traced
        assert isinstance(target, Processor)
        self.features, self.traits, self.wanted = target.features, job.subject.traits, _wanted(job)
        self.has_built_in_key = job.options.key is not None
        self.multiplies = job.construction is not None and job.construction.multiplies
        self.variant_unrolls = job.variant.options.unroll is not None  # `--prefer` leaves that be
        self.is_sliced = job.settled_variant.options.protection == "bitsliced"
        body = list(nodes(self.cipher.forward.body))
        self.rounds = len({node.origin.visit for node in body} - {0}) or _UNMARKED_ROUNDS
        self.round_size = len(body) / self.rounds

    def by_importance(self) -> Iterator[Choices]:
        """The extremes come first, so that a list that is cut short still has them."""
        has_tables = Trait.LOOKUPS in self.traits and not self.is_sliced
        few_tables: Choices = {"tables": "described"} if has_tables else {}
        would_unroll = self.variant_unrolls or self.round_size < _SHORT_ROUND
        least = _SMALL | few_tables | ({"unroll": 1} if would_unroll else {})
        least |= {"short_products": True} if self.multiplies else {}
        unrollings = [n for n in _UNROLLINGS if self.is_worth_a_loop(n)]
        rolled = {"unroll": min(unrollings, default=1)}
        may_derive = Trait.KEY in self.traits and not (self.is_sliced or self.has_built_in_key)

        yield from ({}, _QUICK, least, _SMALL)
        yield from [least | _ON_THE_FLY] if may_derive else []
        yield _QUICK | rolled
        if self.is_sliced:  # its engine leaves nothing else open
            return
        yield _ONE_QUICK_COPY
        yield from [_QUICK | {"lanes": 1} | _ON_THE_FLY] if may_derive else []
        yield _ONE_QUICK_COPY | few_tables | rolled
        families = [*self.small_families(), _QUICK]
        families += [_SMALL | _ON_THE_FLY] if may_derive else []
        yield from (family for family in families if family is not _QUICK)
        yield from self.for_less_ram(least)
        for family in families:
            yield from (family | {"unroll": count} for count in unrollings)

    def when_masked(self) -> Iterator[Choices]:
        """One lane drops the bitsliced engine, and `unroll` the loop over a round's stretches."""
        has_key = Trait.KEY in self.traits  # a permutation has one lane anyway
        yield from ({}, _SMALL)
        yield from (_QUICK | {"lanes": 1}, {"prefer": "size"}) if has_key else ()
        if has_key and not self.has_built_in_key:
            yield _SMALL | _ON_THE_FLY
        if Trait.LOOKUPS not in self.traits:  # circuits leave no like stretches
            yield from (each | {"lanes": 1, "unroll": 1} for each in (_SMALL, _QUICK))

    def is_worth_a_loop(self, unroll: int) -> bool:
        return unroll <= self.rounds // 2 and unroll * self.round_size <= _LONGEST_BODY

    def small_families(self) -> Iterator[Choices]:
        """Small code, and the same with one thing that buys speed.

        Only a core with no cache gets a table that the description lacks.
        """
        yield _SMALL
        if self.cipher.kind == "block" and all(signature.is_bulk for signature in self.wanted):
            yield {"prefer": "size"}  # with as many lanes as pay
        if self.features.tables.paged and Trait.TABLES in self.traits:
            yield _SMALL | {"tables": "linear"}
            yield _SMALL | {"tables": "linear", "table_memory": "ram"}
        elif self.features.register != BYTE and Trait.LOOKUPS in self.traits:
            yield _SMALL | {"tables": "fused"}
        if self.features.register == BYTE:
            yield _SMALL | {"unroll": 1}  # with no loop over the parts of a round

    def for_less_ram(self, least: Choices) -> Iterator[Choices]:
        if self.features.tables.paged and Trait.TABLES in self.traits:
            yield _QUICK | {"table_memory": "flash"}
        if self.features.lane_arithmetic and self.cipher.word.size < U32.size:
            yield least | {"pack": 1}  # packed round keys have gaps
