"""Masks plain code one word at a time, once its words fit the registers."""
