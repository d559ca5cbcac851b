"""The built-in ciphers. Nothing here knows an instruction."""
