"""The passes, each of which turns a function of the IR into another."""
