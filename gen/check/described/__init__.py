"""Verification and measurement of described modes. The cases come from the mode's own graphs."""
