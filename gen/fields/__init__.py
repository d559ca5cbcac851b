"""Arithmetic in the finite fields of modes, in the form that suits each kind of processor."""
