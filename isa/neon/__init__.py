"""What the two NEON targets share."""
