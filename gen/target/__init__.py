"""What the compiler asks of a target."""
