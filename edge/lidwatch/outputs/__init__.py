"""Where the monitor's findings go."""
