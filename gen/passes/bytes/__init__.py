"""Passes that fit words into 8-bit registers."""
