"""Setters for key schedules with no chain, whose values each select a key word and a constant."""
