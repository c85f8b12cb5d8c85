"""Dynamic time warping inside a Sakoe-Chiba band, for many sequences at once."""

import numpy as np

from lidwatch.arrays import Array


def warping_distances(sequences: Array, template: Array, band: int) -> Array:
    """The least sum of absolute differences along a path. Each column of `sequences` is one sequence.

    The cost matrix is filled by anti-diagonals, whose cells do not depend on each other. Only the newest
    cell of each diagonal in the band is kept, and its three predecessors are itself and its two neighbours.
    """
    length = len(template)
    backwards = template[::-1, None]
    newest = np.full((2 * band + 3, sequences.shape[1]), np.inf, np.float32)
    newest[band + 1] = 0
    for step in range(2 * length - 1):
        first = max(0, step - length + 1, (step - band + 1) // 2)
        count = min(step, length - 1, (step + band) // 2) - first + 1
        start, at = 2 * first - step + band + 1, length - 1 - step + first
        end = start + 2 * count - 1
        cells = newest[start:end:2]
        np.minimum(
            cells, np.minimum(newest[start - 1 : end - 1 : 2], newest[start + 1 : end + 1 : 2]), out=cells
        )
        cells += np.abs(sequences[first : first + count] - backwards[at : at + count])
    return np.asarray(newest[band + 1])
