"""Turns code that works on shares into the plain circuit that it computes."""
