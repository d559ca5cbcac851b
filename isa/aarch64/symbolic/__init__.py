"""What AArch64's instructions do to terms."""
