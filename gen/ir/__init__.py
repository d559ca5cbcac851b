"""The intermediate representation, with its builder, interpreter, printer and validator."""
