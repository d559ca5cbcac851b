"""Random machine code, with blocks, calls and every kind of constraint on registers."""

import random

from roundsmith.gen.backend.machine import Block, Form, Instr, Routine, Slot, Value

PLAIN, TIED, BRANCH = Form("plain"), Form("tied", tied=True), Form("branch")
LIST = Form("list", tied=True, ascending=True)
CALL = Form("call", pinned=True, operand_registers=(0, 1), clobbers=frozenset({0, 1, 2}))
LOW, TOP = frozenset({0, 1}), frozenset({3})
CONSTRAINED = [
    (Form("chain", tied=2, commutes=True), 2, 2 * 2),
    (Form("product", def_choices=(frozenset({0}), frozenset({1}))), 2, 2),
    (Form("pointer", use_choices=(frozenset({2}), TOP)), 1, 2),
    (Form("immediate", tied=1, use_choices=(LOW,)), 1, 1),
    (Form("early", early=True), 2, 2),
]


def random_body(generator, visible, depth):
    body, pick = [], generator.choice
    for _ in range(generator.randint(1, 10)):
        if depth and not generator.randrange(4):
            body.append(random_block(generator, visible, depth - 1))
            visible += body[-1].results
            continue
        usual = [(PLAIN, 1, 2)] * 4 + [(TIED, 1, 2), (LIST, 3, 1), (CALL, 0, 2)]
        form, defs, uses = pick(usual + CONSTRAINED)
        body.append(Instr(form, [Value() for _ in range(defs)], generator.choices(visible, k=uses)))
        visible += body[-1].defs
    return body


def random_block(generator, visible, depth):
    count = generator.randint(1, 6)
    params, results = ([Value() for _ in range(count)] for _ in range(2))
    inner = visible + params
    skips, loops = generator.choice([(True, False), (False, True), (True, True)])
    tested = [params[0], generator.choice(visible)]
    skip, again = (Instr(BRANCH, [], list(tested)) if there else None for there in (skips, loops))
    body = random_body(generator, inner, depth)
    inits, nexts = generator.choices(visible, k=count), generator.choices(inner, k=count)
    return Block(inits, params, body, nexts, results, skip, again, None)


def random_routine(seed):
    generator = random.Random(seed)
    arguments = {Value(): 0, Value(): 1, Value(): Slot(number=0, incoming=True)}
    visible = list(arguments)
    body = random_body(generator, visible, 2)
    return Routine(arguments, [*body, Instr(CALL, [], generator.choices(visible, k=2))])
