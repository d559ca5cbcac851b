"""A cycle-exact interpreter of the classic AVR core, which Unicorn lacks."""
