"""Find how much of a batch may land, with few checks.

A batch is a chain: commit 0 is the base, and commit n is the base with the first n tasks.
"""

from collections.abc import Callable
from typing import NamedTuple


class Bisection(NamedTuple):
    """How much of a batch passes, and what is to blame for the rest."""

    passed: int  # the commit that may land. It has itself passed, unless it is 0
    culprit: int | None = None  # the commit that fails where the one before it passes
    is_base_red: bool = False


def judge(size: int, passes: Callable[[int], bool]) -> Bisection:
    """Find the first task of a batch that fails the check.

    One check if all is well. Otherwise at most ⌈log₂ size⌉ more, and perhaps the base's.
    """
    if passes(size):
        return Bisection(size)
    green, red = 0, size
    while red - green > 1:
        middle = (green + red) // 2
        if passes(middle):
            green = middle
        else:
            red = middle
    if green == 0 and not passes(0):
        return Bisection(0, is_base_red=True)
    return Bisection(green, culprit=red)
