"""Builds the factory bundle. Needs the `train` extra."""
