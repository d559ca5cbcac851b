"""Detects faults by computing everything more than once."""
