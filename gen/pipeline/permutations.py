"""Gives a mode's permutations their engines, and finds the rounds that they have in common."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from ..constructions.construction import Construction
from ..describe.trace import Traced
from ..ir.affixes import head_before, tail_after
from ..ir.nodes import U64, regions
from ..modes.described.toolbox import NestedPermutations
from ..program.engine import Engine
from .context import Context


class PermutationEngines:
    """An engine for each list of further arguments. The first chooses the inner form for all."""

    def __init__(
        self, construction: Construction, context: Context, new_engine: Callable[[Context], Engine]
    ) -> None:
        self._ciphers, self._context, self._new_engine = (
            construction.permutations,
            context,
            new_engine,
        )
        self._forms: tuple[bool, ...] | None = (False, True) if context.cipher.word == U64 else None
        self.by_arguments = {name: self._engine(cipher) for name, cipher in self._ciphers.items()}

    def stages(self) -> NestedPermutations | None:
        """Cut unrolled permutations into stages, if each ends with the next, or each begins so.

        Rolled ones are left whole, so that they can share their loop.
        """
        ciphers = self._ciphers
        if len(ciphers) < 2 or self._context.is_protected():
            return None
        *longer, shortest = sorted(ciphers, key=lambda name: -len(ciphers[name].forward.body))
        kernel = self.by_arguments[shortest].own_kernel()
        if not kernel or any(regions(kernel.function.body)):
            return None
        for find in (head_before, tail_after):
            added = {
                name: replace(ciphers[name], forward=rounds, backward=None)
                for name, following in pairwise([*longer, shortest])
                if (rounds := find(ciphers[name].forward, ciphers[following].forward))
            }
            if len(added) == len(longer):
                engines = {name: self._engine(cipher) for name, cipher in added.items()}
                engines[shortest] = self.by_arguments[shortest]
                return NestedPermutations(engines, add_in_front=find is head_before)
        return None

    def _engine(self, cipher: Traced) -> Engine:
        engine = self._new_engine(replace(self._context, cipher=cipher, inner_forms=self._forms))
        self._forms = self._forms and (engine.form is not None,)
        return engine
