"""Training and scoring. The monitor never imports it."""
