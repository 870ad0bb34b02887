"""Find and read what was handed in. It knows nothing of the lab."""
