"""Files that people write: read with their line numbers, and written without loss."""
