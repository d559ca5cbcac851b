"""Hides secrets from single leakage samples, by splitting each into two shares."""
