"""The checks of masks, for a described mode."""

from dataclasses import replace
from functools import partial

from ...abi.signatures import Signature
from ..masks import check_hidden, check_poor_generators, check_refresher, refreshed
from .cases import ModeCases
from .driver import ModeDriver


def check_mode_masks(driver: ModeDriver, cases: ModeCases) -> None:
    module, inputs = driver.module, cases.inputs(cases.batch + cases.block + 1)
    lengths = len(inputs.nonce), inputs.tag_length

    def under_a_new_key() -> None:
        other = cases.filled(inputs)  # so that the setter runs too
        for signature in cases.functions:
            driver.run(cases.case(signature, other))

    def structure(setter: Signature, key: bytes) -> bytes:
        return driver.set_key(key, *lengths, mask=cases.mask_for(setter)).output

    def state(signature: Signature, message: bytes) -> bytes:
        return driver.state_after(cases.case(signature, inputs._replace(message=message)))

    check_poor_generators(driver, under_a_new_key)
    for setter in module.setters:
        check_hidden(setter.name, partial(structure, setter), module.key_length)
    for signature in cases.streamed[:1]:
        check_hidden("update", partial(state, signature), len(inputs.message))
    for refresher in module.refreshers:
        check_refresher(driver, refresher)
        keys = refreshed(driver, refresher, driver.structure(inputs.key, *lengths)).output
        for signature in cases.functions:
            case = cases.case(signature, inputs, source=f"after {refresher.name}")
            driver.run(replace(case, structure=keys))
