from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.nodes import U32, Op, post_order


def visited(wanted, done):
    for node in post_order(wanted, lambda node: node.args, done):
        done.append(node)
    return done


def test_post_order_gives_operands_first_and_each_node_once():
    builder = Builder(Folding.NONE)
    a, b = builder.param(U32), builder.param(U32)
    total = builder.binary(Op.ADD, a, b)
    rotated = builder.ror(total, 1)
    mixed = builder.binary(Op.XOR, rotated, total)
    assert visited(mixed, []) == [a, b, total, rotated, mixed]
    assert visited(mixed, [total]) == [total, rotated, mixed]


def test_post_order_follows_a_chain_past_the_recursion_limit():
    builder = Builder(Folding.NONE)
    chain = [builder.param(U32)]
    for _ in range(1500):
        chain.append(builder.ror(chain[-1], 1))
    assert visited(chain[-1], []) == chain
