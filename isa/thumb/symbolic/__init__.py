"""What Thumb's instructions do to terms. The prover uses this, and the compiler none of it."""
