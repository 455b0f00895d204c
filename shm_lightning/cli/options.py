"""Types of option that several commands take."""

import math


def rate(text: str) -> float:
    if not 0 < (value := float(text)) < math.inf:
        raise ValueError(text)
    return value
