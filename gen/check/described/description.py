"""Checks a mode's description against its vectors and reference, before any code is blamed."""

import random
from collections.abc import Iterator

from ...constructions.construction import Computed, Construction
from ...errors import CheckError
from ..answers import KnownAnswer, mode_answers
from ..description import check_description, judge_answer
from ..mode_lengths import loop_blocks, sampled
from .oracle import ModeInputs, ModeOracle


def check_construction(construction: Construction, samples: int = 16) -> None:
    check_description(construction.cipher, samples)
    oracle = ModeOracle(construction, also_interpret=True)
    sides = {"description": oracle.described}
    sides |= {"reference": oracle.referenced} if construction.mode.reference else {}
    for answer in mode_answers(construction):
        inputs = inputs_of(answer)
        outputs = {name: b"".join(side(inputs)) for name, side in sides.items()}
        judge_answer(construction.mode._place, answer.label, answer.output + answer.tag, outputs)
    for inputs in _random_inputs(construction, samples):
        _check_opening(construction, inputs, oracle.answer(inputs))


def inputs_of(answer: KnownAnswer) -> ModeInputs:
    tag_length = len(answer.output if answer.mode == "hash" else answer.tag)
    return ModeInputs(answer.key, answer.iv, answer.ad, answer.input, tag_length)


def _random_inputs(construction: Construction, samples: int) -> Iterator[ModeInputs]:
    generator, block = random.Random(0), max(loop_blocks(construction))
    draw, nonces = generator.randbytes, sampled(construction.nonce_lengths, block)
    for _ in range(samples):
        nonce = draw(generator.choice(nonces))
        length = min(generator.randrange(3 * block), construction.longest(len(nonce)))
        ad_length = min(generator.randrange(3 * block), construction.longest_ad)
        ad = draw(ad_length if construction.kind == "aead" else 0)
        tag_length = generator.choice(construction.tag_lengths)
        yield ModeInputs(draw(construction.key_bytes), nonce, ad, draw(length), tag_length)


def _check_opening(construction: Construction, inputs: ModeInputs, sealed: Computed) -> None:
    if construction.kind != "aead":
        return
    key, nonce, ad, message, _ = inputs
    if construction.run("open", sealed.output, key, nonce, ad, sealed.tag) != (message, sealed.tag):
        raise CheckError(
            f"{construction.mode._place}: open does not undo seal for {inputs}; "
            "it must write the plaintext, and return the tag that seal did"
        )
