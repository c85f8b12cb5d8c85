"""Measures each of the papers' methods alone, beside the default that it would replace."""
