"""The trip log: what happened on each drive, in SQLite. It holds numbers and words, and no picture."""
