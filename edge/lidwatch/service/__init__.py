"""What keeps the monitor going unattended, and lets others see that it does."""
