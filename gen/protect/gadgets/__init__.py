"""The search for first-order masked gadgets."""
