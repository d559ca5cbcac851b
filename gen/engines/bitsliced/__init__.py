"""The bitsliced engine, in which each register holds one bit of 32 blocks."""
