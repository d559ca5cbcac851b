"""What NEON's instructions do to terms, as far as AArch64 and ARMv7 agree.

A vector is a join of its lanes, and each lane is a term of its own. So a block has the same terms
in whichever lane it runs, and an idle lane is never turned into bits.
"""
