"""Two-sided normal and Student quantiles.

Importing scipy.special for these would add a quarter to the time of a small `compute`.
"""

import math
from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

BEYOND_CHANCE = 3.3  # standard errors: once in a thousand honest runs
_NODES = 128


def z_quantile(confidence: float) -> float:
    """How many standard errors a two-sided normal interval reaches to each side."""
    return NormalDist().inv_cdf((1 + confidence) / 2)


@lru_cache(maxsize=256)
def t_quantile(confidence: float, freedom: float) -> float:
    """Solve P(|T| < t) = c·∫cos^(ν-1) from 0 to atan(t/√ν) by Newton's method; ν is at least 1."""
    freedom = min(freedom, 1e6)  # past this, the quantile changes less than rounding would change it
    nodes, weights = _quadrature()
    scale = 2 * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / math.sqrt(math.pi)
    angle = math.atan(z_quantile(confidence) / math.sqrt(freedom))
    for _ in range(30):  # from below a concave curve, so it never overshoots
        mass = scale * angle / 2 * float(weights @ np.cos(angle * (nodes + 1) / 2) ** (freedom - 1))
        angle += (confidence - mass) / (scale * math.cos(angle) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(angle)


@cache
def _quadrature() -> tuple[np.ndarray, np.ndarray]:
    """Fejér's first rule on (-1, 1). Loading numpy's Gauss-Legendre rule takes longer than all its uses."""
    angles = (np.arange(_NODES) + 0.5) * math.pi / _NODES
    orders = np.arange(1, _NODES // 2 + 1)[:, None]
    weights = 1 - 2 * (np.cos(2 * orders * angles) / (4 * orders**2 - 1)).sum(axis=0)
    return np.cos(angles), weights * 2 / _NODES
