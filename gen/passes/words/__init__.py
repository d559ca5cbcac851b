"""Passes that fit words into 32-bit registers."""
