"""Passes that align accesses and place tables."""
