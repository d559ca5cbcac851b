"""What runs generated code on unknowns: terms, the contract of a core, and the executor."""
