"""What a cipher description imports, and how it becomes IR."""
