"""Selection, scheduling and register allocation, for any instruction set."""
