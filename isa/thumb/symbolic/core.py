"""A Thumb core for the prover: it decodes, and finds each instruction's meaning."""

from collections.abc import Sequence

import capstone

from ....gen.symbolic.core import LinkRegisterCore, Meaning, StateChange
from ....gen.symbolic.stops import Unmodelled
from . import arithmetic, bit_fields, branches, it_blocks, lanes, products, transfers
from .decoded import DecodedThumb, parse
from .flags import INGREDIENTS
from .profiles import ThumbProfile
from .reserved import is_reserved
from .stack_pointer import with_stack_pointer

_FIRST_WIDE = 0xE8  # the high byte of the first halfword, in a 32-bit encoding


class ThumbCore(LinkRegisterCore):
    """A core with more instructions extends `effect`, and the three lists of registers."""

    stack, link = "sp", "lr"
    stack_alignment = 8
    code_bit = 1
    arguments: Sequence[str] = ("r0", "r1", "r2", "r3")

    def __init__(self, profile: ThumbProfile) -> None:
        self.preserved = {f"r{number}": 32 for number in range(4, 12)}
        self.scratch = [*self.arguments, "r12", *INGREDIENTS]
        general = (*self.arguments, *self.preserved, "r12", "sp", "lr")
        self.registers = dict.fromkeys(general, 32) | INGREDIENTS
        self._profile = profile
        self._builders = transfers.builders(is_strict=not profile.has_thumb2)
        for family in (arithmetic, bit_fields, branches, lanes, products):
            self._builders |= family.BUILDERS
        mode = capstone.CS_MODE_MCLASS if profile.is_microcontroller else 0
        self._decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | mode)
        self._decoder.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME  # r12, and not ip
        self._by_encoding: dict[bytes, Meaning] = {}  # those that mean the same at any address

    def effect(self, decoded: DecodedThumb) -> StateChange | None:
        """None if it has no meaning. IT blocks and the rules for sp and pc are seen to outside."""
        build = self._builders.get(decoded.name)
        effect = build(decoded) if build else None
        if effect and decoded.name in self._profile.early_ending:
            return products.on_known_operands(decoded, effect)
        return effect

    def decode(self, code: bytes, address: int) -> Meaning:
        encoding = _first_encoding(code)
        if meaning := self._by_encoding.get(encoding):
            return meaning
        if it_blocks.is_it(code):
            return self._it_block(code, address)
        decoded = self._parse(encoding, address)
        meaning = Meaning(decoded.size, decoded.text, self._checked_effect(decoded))
        if decoded.name not in branches.BUILDERS and "pc" not in decoded.registers:
            self._by_encoding[encoding] = meaning
        return meaning

    def _parse(self, encoding: bytes, address: int) -> DecodedThumb:
        # Capstone never sees an IT, since it would apply that to whatever it is given next.
        found = [] if it_blocks.is_it(encoding) else [*self._decoder.disasm_lite(encoding, address)]
        if not found or is_reserved(encoding):
            raise Unmodelled("is no instruction")
        return parse(*found[0])

    def _checked_effect(self, decoded: DecodedThumb) -> StateChange:
        if not self._profile.has(decoded):
            raise Unmodelled(f"is `{decoded.text}`, which {self._profile.architecture} lacks")
        effect = self.effect(decoded)
        if effect and "pc" in decoded.registers:
            effect = branches.with_program_counter(decoded, effect)
        if effect and "sp" in decoded.registers:
            effect = with_stack_pointer(decoded, effect)
        if effect is None:
            raise Unmodelled(f"is `{decoded.text}`, which the prover does not know")
        return effect

    def _it_block(self, code: bytes, address: int) -> Meaning:
        if not self._profile.has_thumb2:
            raise Unmodelled(f"is an IT block, which {self._profile.architecture} lacks")
        conditions = it_blocks.conditions_of(code)
        if conditions is None:
            raise Unmodelled("is an IT block without a condition")
        letters = "".join("t" if each == conditions[0] else "e" for each in conditions)
        size, texts, effects = 2, [f"i{letters} {conditions[0]}"], []
        for number, condition in enumerate(conditions, 1):
            alone = self._parse(_first_encoding(code[size:]), address + size)
            member = it_blocks.as_member(alone, is_last=number == len(conditions))
            if member is None:
                raise Unmodelled(f"is an IT block, where `{alone.text}` may not stand")
            size += member.size
            texts.append(member._replace(name=member.name + condition).text)
            effect = self._checked_effect(member)
            effects.append(it_blocks.under_condition(condition, member, effect))
        return Meaning(size, "; ".join(texts), it_blocks.in_turn(effects))


def _first_encoding(code: bytes) -> bytes:
    return code[: 4 if len(code) > 1 and code[1] >= _FIRST_WIDE else 2]
