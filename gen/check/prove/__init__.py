"""Proves that a linked image computes what its description does. It trusts no compiler code."""
