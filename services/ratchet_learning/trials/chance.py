"""The sign test."""

import math


def chance_of(wins: int, losses: int) -> float:
    """That two equal sides would split the tasks on which they differ this unevenly, or more."""
    differing = wins + losses
    return sum(math.comb(differing, n) for n in range(wins, differing + 1)) / float(2**differing)
