"""Sends each store of a function astray, in the fault simulator."""

import re
from collections import Counter

from roundsmith.gen.check.faults.models import Change
from roundsmith.gen.check.faults.rig import Rig
from roundsmith.gen.check.faults.subject import DeviceUnderTest
from roundsmith.gen.check.faults.verdict import Judge

_STORE = re.compile(r"str[bh]?(?:\.w)? \w+, \[(r\d+|lr)(?:, #(\d+))?\]")


def stray_stores(made, key, functions):
    """Aim each store at each end of each buffer, and count the outcomes."""
    subject = DeviceUnderTest(made)
    rig, outcomes = Rig(subject.firmware), Counter()
    for function in functions:
        golden = subject.golden(function, 0, key)
        buffers = golden.scenario.contents.items()
        aims = [start + at for start, data in buffers if data for at in (0, len(data) - 1)]
        now, judge = rig.enter(golden.scenario), Judge(rig, golden)
        for address in golden.path:
            store = _STORE.fullmatch(subject.text(subject.firmware.image.lines[address]))
            for aim in aims if store else ():
                stray = Change(store[1], aim - int(store[2] or 0), flips=False)
                verdict = judge.verdict(rig.finish(now, stray, golden.limit))
                outcomes[function, verdict[0]] += 1
            now = rig.advance(now, 1)
    return outcomes
