"""How sure one can be of a success rate, or of a mean."""

import math
import statistics
from collections.abc import Sequence

Z_95 = 1.96


def wilson(successes: float, trials: float, z: float = Z_95) -> tuple[float, float]:
    """The Wilson score interval. Its lower end puts 45 of 50 above 2 of 2."""
    if trials <= 0:
        return 0.0, 1.0
    rate, spread = successes / trials, z * z / trials
    centre = rate + spread / 2
    margin = z * math.sqrt(max(rate * (1 - rate), 0) / trials + spread / (4 * trials))
    low, high = (centre - margin) / (1 + spread), (centre + margin) / (1 + spread)
    return max(0.0, min(low, rate)), min(1.0, max(high, rate))


def margin(counts: Sequence[int]) -> float:
    """Half the 95% interval of the mean of two or more counts.

    It is Student's t, by its first correction to the normal. A few counts that happen to be alike
    prove little, so the spread is at least what one of them being one higher would have made it.
    """
    size = len(counts)
    t = Z_95 + (Z_95**3 + Z_95) / (4 * (size - 1))
    return t * math.sqrt(max(statistics.variance(counts), 1 / size) / size)
