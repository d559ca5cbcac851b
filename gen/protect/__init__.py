"""Protections transform functions and engines: against faults, and against leakage."""
