"""A driver-drowsiness monitor: source -> vision -> driver -> outputs."""
