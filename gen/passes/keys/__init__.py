"""Passes that separate the key schedule from the rounds, and fetch its values."""
