"""Stand-ins for what is not there: used by the demo, the tests and training."""
