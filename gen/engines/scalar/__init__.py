"""The engine that keeps words in ordinary registers."""
