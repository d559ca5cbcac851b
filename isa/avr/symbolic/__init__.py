"""What AVR's instructions do to terms, for the prover."""
