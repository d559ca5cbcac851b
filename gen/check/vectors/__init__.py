"""The files of known answers that `verify --vectors` reads."""
