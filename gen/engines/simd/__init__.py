"""The engine that keeps one block in each lane of a SIMD register."""
