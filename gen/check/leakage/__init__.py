"""First-order leakage tests on assembled code."""
