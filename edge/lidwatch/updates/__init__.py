"""Bundles over the air: fetch, verify, try, switch, and roll back."""
