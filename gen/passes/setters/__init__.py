"""Passes that turn the straight-line setter of a key structure into loops."""
