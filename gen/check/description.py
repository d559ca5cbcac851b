"""Checks a description against its own vectors and reference, before any code is blamed."""

import random

from ..describe.ciphers import NONCE_BYTES
from ..describe.trace import Traced
from ..errors import CheckError
from .answers import KnownAnswer, own_answers
from .driver import difference
from .oracle import Oracle, compared, interpreted, referenced


def check_description(cipher: Traced, samples: int = 16) -> None:
    for answer in own_answers(cipher):
        _check_answer(cipher, answer)
    if cipher.reference is None:
        return
    generator, compare = random.Random(0), compared(cipher)
    for _ in range(samples):
        key = generator.randbytes(cipher.key_bytes)
        data = generator.randbytes(NONCE_BYTES if cipher.kind == "stream" else cipher.block_bytes)
        compare(key, data, generator.getrandbits(32))


def _check_answer(cipher: Traced, answer: KnownAnswer) -> None:
    given = (answer.key, answer.input, answer.iv, answer.counter)
    sides = {"description": interpreted(cipher), "reference": referenced(cipher)}
    outputs = {
        name: Oracle(cipher, function).forward(*given)
        for name, function in sides.items()
        if function
    }
    wrong = [name for name, output in outputs.items() if output != answer.output]
    if not wrong:
        return
    detail = f"{answer.label} ({difference(outputs[wrong[0]], answer.output)})"
    if len(wrong) < len(outputs):
        (right,) = outputs.keys() - wrong
        verdict = f"the {wrong[0]} disagrees with {detail}, which the {right} passes; mend it"
    elif len(wrong) == 1:
        verdict = f"the description disagrees with {detail}; check both, and the byte order"
    else:
        verdict = (
            f"the description and the reference both disagree with {detail}; "
            "check the vector and its byte order"
        )
    raise CheckError(f"{cipher.place}: {verdict}")
