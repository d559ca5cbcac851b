"""Modes: the C functions that a file exports. None knows an engine or a protection."""
