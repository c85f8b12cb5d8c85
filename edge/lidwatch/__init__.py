"""A driver-drowsiness monitor: source -> vision -> driver -> outputs."""

__version__ = "0.1.0"
