"""The Python functions behind the commands, and the lists of work that they run."""
