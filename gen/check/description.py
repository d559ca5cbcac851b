"""Checks a description against its own vectors and reference, before any code is blamed."""

import random
from collections.abc import Mapping

from ..describe.trace import Traced
from ..errors import CheckError
from .answers import KnownAnswer, own_answers, vector_roles
from .driver import difference, xor
from .oracle import KeyedPrimitive, compared, interpreted, iv_bytes, referenced


def check_description(cipher: Traced, samples: int = 16) -> None:
    for answer in own_answers(cipher):
        _check_answer(cipher, answer)
    if cipher.reference is None:
        return
    generator, compare = random.Random(0), compared(cipher)
    nonce_bytes = iv_bytes(vector_roles(cipher), cipher)
    for _ in range(samples):
        key = generator.randbytes(cipher.key_bytes)
        data, counter = (
            generator.randbytes(nonce_bytes or cipher.block_bytes),
            generator.getrandbits(32),
        )
        compare(key, data, counter if nonce_bytes else 0)


def _output(primitive: KeyedPrimitive, vector: KnownAnswer, size: int) -> bytes:
    """What a Vector means: each block goes through the primitive, or is XORed with its result."""
    blocks = [vector.input[at : at + size] for at in range(0, len(vector.input), size)]
    return b"".join(
        xor(block, primitive(vector.key, vector.iv, number))
        if vector.iv
        else primitive(vector.key, block, 0)
        for number, block in enumerate(blocks, vector.counter)
    )


def _check_answer(cipher: Traced, answer: KnownAnswer) -> None:
    sides = {"description": interpreted(cipher), "reference": referenced(cipher)}
    outputs = {
        name: _output(primitive, answer, cipher.block_bytes)
        for name, primitive in sides.items()
        if primitive
    }
    judge_answer(cipher.place, answer.label, answer.output, outputs)


def judge_answer(place: str, label: str, right: bytes, outputs: Mapping[str, bytes]) -> None:
    """Blame the "description", the "reference" or the vector, unless all agree."""
    wrong = [name for name, output in outputs.items() if output != right]
    if not wrong:
        return
    detail = f"{label} ({difference(outputs[wrong[0]], right)})"
    if len(wrong) < len(outputs):
        (other,) = outputs.keys() - wrong
        verdict = f"the {wrong[0]} disagrees with {detail}, which the {other} passes; mend it"
    elif len(wrong) == 1:
        verdict = f"the description disagrees with {detail}; check both, and the byte order"
    else:
        verdict = (
            f"the description and the reference both disagree with {detail}; "
            "check the vector and its byte order"
        )
    raise CheckError(f"{place}: {verdict}")
