"""One subpackage for each instruction set. Nothing here knows a cipher."""
