"""Made-up words, of which some are far more common than others, as in any language."""

import numpy as np
from numpy.typing import NDArray

LATIN = ("tnsrlcdmpbgvkhfwzj", "eaiouy")


def vocabulary(
    random: np.random.Generator, count: int, letters: tuple[str, str], syllables: range
) -> list[str]:
    consonants, vowels = letters
    firsts, seconds = (skewed(random, len(some), (count, syllables.stop)).tolist() for some in letters)
    lengths = random.integers(syllables.start, syllables.stop, count).tolist()
    return [
        "".join(consonants[c] + vowels[v] for c, v in zip(cs[:length], vs, strict=False))
        for cs, vs, length in zip(firsts, seconds, lengths, strict=True)
    ]


def skewed(random: np.random.Generator, count: int, shape: tuple[int, ...]) -> NDArray[np.int64]:
    weights = 1 / np.arange(2, count + 2)
    return random.choice(count, shape, p=weights / weights.sum())
