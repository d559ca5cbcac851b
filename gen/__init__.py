"""The compiler. Nothing here knows a cipher."""
