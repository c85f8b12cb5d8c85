"""From well-matching points to guesses at a pair of eyes."""

import cmath
import itertools
import math
from typing import NamedTuple

import numpy as np

from lidwatch.arrays import Array
from lidwatch.vision.geometry import Place

CLUSTER_RADIUS = 7.5
MAX_CLUSTERS = 6
EYE_DISTANCES = (10.0, 36.0)
USUAL_EYE_DISTANCE = 19.0
MAX_ROLL = math.radians(40)
UNLIKE_SHAPE_COST = 2000  # in squared descriptor distance, for each pixel that two ellipses differ by


class Cluster(NamedTuple):
    centre: complex
    length: float  # the half axes of its inertia ellipse
    width: float
    distance: float  # mean over its points; lower is more like an eye


def cluster_points(points: Array, distances: Array) -> list[Cluster]:
    """Salient-point clustering: the best point left takes all near it. Points come sorted, the best first."""
    clusters: list[Cluster] = []
    while len(points) and len(clusters) < MAX_CLUSTERS:
        near = np.abs(points - points[0]) <= CLUSTER_RADIUS
        clusters.append(_ellipse(points[near], distances[near]))
        points, distances = points[~near], distances[~near]
    return sorted(clusters, key=lambda cluster: cluster.distance)


def _ellipse(points: Array, distances: Array) -> Cluster:
    weights = distances[-1] - distances + 1
    centre = complex(points @ weights / weights.sum())
    offsets = points - centre
    # The inertia tensor's eigenvalues are half its trace, plus and minus half its skew.
    trace, skew = np.vdot(offsets, offsets).real / len(points), abs(offsets @ offsets) / len(points)
    length, width = math.sqrt((trace + skew) / 2), math.sqrt(max(trace - skew, 0) / 2)
    return Cluster(centre, length, width, float(distances.sum()) / len(points))


def costed_pairs(clusters: list[Cluster]) -> list[tuple[float, Place]]:
    """The clusters that lie as two eyes might, the cheapest first."""
    pairs = []
    for left, right in itertools.combinations(sorted(clusters, key=lambda cluster: cluster.centre.real), 2):
        axis = right.centre - left.centre
        if EYE_DISTANCES[0] <= abs(axis) <= EYE_DISTANCES[1] and abs(cmath.phase(axis)) <= MAX_ROLL:
            unlike = abs(left.length - right.length) + abs(left.width - right.width)
            cost = left.distance + right.distance + UNLIKE_SHAPE_COST * unlike
            pairs.append((cost, Place(left.centre + axis / 2, axis)))
    return sorted(pairs, key=lambda pair: pair[0])


def pair_up(clusters: list[Cluster], most_pairs: int = 2) -> list[Place]:
    """The best pairs, then the best cluster taken alone as either eye."""
    alone = [
        Place(cluster.centre + side * USUAL_EYE_DISTANCE / 2, USUAL_EYE_DISTANCE)
        for cluster in clusters[:1]
        for side in (1, -1)
    ]
    return [place for _, place in costed_pairs(clusters)[:most_pairs]] + alone
