"""What the folders of the built-in ciphers share."""
