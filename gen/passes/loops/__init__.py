"""Passes that make loops, and move work out of them."""
