"""From a frame to what the driver's eyes are doing in it."""
