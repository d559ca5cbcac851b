"""Which kind of code a target and a variant call for."""

from ..backend.processor import Processor
from ..errors import InputError
from ..options import Variant
from ..target.target import Target
from .faults import FourWay, Hardened, TwoWay
from .plain import Direction
from .sliced import Bitsliced, Masked, MaskedHardened
from .vectors import Vectorized

_PROTECTED: dict[str, type[Direction]] = {
    "fault-2way": TwoWay,
    "fault-4way": FourWay,
    "fault-hardened": Hardened,
    "bitsliced": Bitsliced,
    "masked": Masked,
    "masked-hardened": MaskedHardened,
}
_MEMBERS = {"thumb": "cortex-m3, cortex-m4", "rv32i": "rv32i"}


def kind_of_direction(target: Target, variant: Variant) -> type[Direction]:
    kind = _PROTECTED.get(variant.options.protection or "none")
    if kind is None:
        return (
            Vectorized if isinstance(target, Processor) and target.features.vectors else Direction
        )
    if target.family not in kind.families:
        homes = ", ".join(_MEMBERS[family] for family in kind.families)
        raise InputError(
            f"{variant.options.protection} is not made for {target.name}, only for {homes}; "
            "drop --protection, or choose another target"
        )
    if (variant.options.lanes or 1) > 1:
        raise InputError(f"{variant.options.protection} chooses its own lanes; drop --lanes")
    return kind
