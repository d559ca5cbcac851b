"""The platform of each target, by name."""

from roundsmith.isa import ALL_TARGETS

PLATFORMS = {name: target.platform() for name, target in ALL_TARGETS.items()}
