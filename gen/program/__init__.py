"""What modes, engines and protections share, so that none of them imports another."""
