"""How large a stored file may be. docs/commands.md states these."""

MOST_PIXELS = 2**27  # of a picture or a frame
SHORTEST_SIDE = 16
LARGEST_STILL = 10**9  # bytes
MOST_NPZ_FRAMES = 10_000_000  # their times are held in memory
LARGEST_WHOLE_ARRAY = 500 * 10**6  # bytes, of an array that cannot be read a frame at a time
