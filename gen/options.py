"""Options, and variants: their named sets."""

from dataclasses import dataclass, fields, replace

from roundsmith.gen.errors import InputError

MAX_LANES = 8


@dataclass(frozen=True, kw_only=True)
class Options:
    """Choices that override a variant's. None leaves one to the variant, or to the compiler."""

    lanes: int | None = None  # blocks at once in the bulk functions
    pack: int | None = None  # words of one block that share a register
    unroll: int | None = None  # rounds in the body of a loop; 0 for no loop
    precompute: bool | None = None  # take what the nonce fixes out of the counter loop

    def __post_init__(self) -> None:
        if self.lanes is not None and not 1 <= self.lanes <= MAX_LANES:
            raise InputError(f"lanes is {self.lanes}; use 1 to {MAX_LANES}")
        if self.pack not in (None, 1, 2, 4):
            raise InputError(f"pack is {self.pack}; use 1, 2 or 4")
        if self.unroll is not None and self.unroll < 0:
            raise InputError(f"unroll is {self.unroll}; use a number of rounds, or 0 for all")


@dataclass(frozen=True)
class Variant:
    name: str
    summary: str
    options: Options = Options()  # noqa: RUF009 (frozen)
    compact: bool = False  # prefer size: roll rounds and key schedules
    bulk_by_calls: bool = False  # one-lane bulk functions call the one-block function
    targets: tuple[str, ...] | None = None  # None: all

    def overridden(self, options: Options) -> "Variant":
        given = {field.name: getattr(options, field.name) for field in fields(options)}
        chosen = replace(self.options, **{k: v for k, v in given.items() if v is not None})
        return replace(self, options=chosen)


FAST = Variant("fast", "each function in its quickest form")
SMALL = Variant(
    "small", "rolled loops: little flash and RAM", Options(lanes=1), True, bulk_by_calls=True
)
