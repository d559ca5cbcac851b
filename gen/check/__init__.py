"""Running generated files: verification and the benchmark."""
