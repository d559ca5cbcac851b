"""Building a module."""

from roundsmith.gen.check.program import build_program
from support import toy
from support.platforms import PLATFORMS


def test_every_instruction_knows_its_line():
    module, platform = toy.module(), PLATFORMS["cortex-m4"]
    image = build_program(module, platform, with_lines=True).image
    code = image.sections[".text.toy_encrypt"].span
    source = module.source.splitlines()
    lines = [source[line - 1].strip() for at, line in image.lines.items() if code.holds(at)]
    assert len(lines) == 6
    assert lines[-2:] == ["str r2, [r1] @ store", "bx lr @ encrypted"]
    assert not build_program(module, platform).image.lines
