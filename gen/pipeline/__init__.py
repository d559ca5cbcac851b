"""Puts a mode, an engine and a protection together, and runs the passes on the result."""
