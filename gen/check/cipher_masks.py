"""The checks of masks, for a cipher's own interface and for CBC."""

import random
from dataclasses import replace
from functools import partial

from ..abi.module import FAULT_MARK, Module
from ..abi.signatures import Role, Signature
from .cases import Cases
from .driver import Case, Driver
from .masks import check_hidden, check_poor_generators, check_refresher, refreshed


def check_cipher_masks(driver: Driver, cases: Cases) -> None:
    module, generator = driver.module, random.Random(0)
    takers = [each for each in module.workers if each.takes_message]
    both_engines = (module.batch_blocks + 1) * module.cipher.block_bytes

    def under_a_new_key() -> None:
        key = generator.randbytes(module.key_length)  # so that its setter runs too
        for each in takers:
            driver.run(cases.case(each.name, both_engines, key=key))

    check_poor_generators(driver, under_a_new_key)
    for setter in module.setters:
        check_hidden(setter.name, partial(_structure, driver, setter), module.key_length)
    for update in (each for each in module.signatures.values() if Role.STATE in each.roles):
        if _has_room_for_a_mask(module, cases.case(update.name, 1)):
            check_hidden(update.name, partial(_state, driver, cases, update), module.key_length)
    for refresher in module.refreshers:
        check_refresher(driver, refresher)
        for each in (each for each in takers if each.key_type == refresher.key_type):
            case = cases.case(each.name, both_engines)
            structure = refreshed(driver, refresher, driver.key_structure(case)).output
            driver.run(replace(case, structure=structure, source=f"after {refresher.name}"))


def _structure(driver: Driver, setter: Signature, key: bytes) -> bytes:
    return driver.run(Case(setter, key)).output


def _state(driver: Driver, cases: Cases, update: Signature, key: bytes) -> bytes:
    return driver.run(cases.case(update.name, 1, key=key)).state


def _has_room_for_a_mask(module: Module, update: Case) -> bool:
    """A file from an earlier release has none, and its header says that its keystream is plain."""
    return module.state_bytes > FAULT_MARK + 2 * module.cipher.block_bytes + len(update.iv)
