"""The kinds of code for one direction of a cipher: plain, in vectors, or protected."""
