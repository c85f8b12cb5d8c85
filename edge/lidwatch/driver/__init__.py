"""From observations to alerts. Pure: no clock, no hardware, no files."""
