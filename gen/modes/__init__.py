"""The functions of the C interface, written once in the IR."""
