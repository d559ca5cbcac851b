"""Jinja2 frames of the generated files."""
