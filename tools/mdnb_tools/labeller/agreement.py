"""How far two readings of the same pairs agree."""

from collections import Counter
from collections.abc import Sequence

Answer = tuple[int, int]  # on the glass, and behind it


def kappa(first: Sequence[int], second: Sequence[int]) -> float | None:
    """Cohen's. It is undefined where both readings only ever give one and the same answer."""
    total, counts = len(first), Counter(second)
    agreed = sum(a == b for a, b in zip(first, second, strict=True))
    by_chance = sum(counts[answer] for answer in first)  # times `total`, to stay whole
    return None if by_chance == total**2 else (agreed * total - by_chance) / (total**2 - by_chance)


def agreement(readings: Sequence[tuple[Answer, Answer]]) -> list[str]:
    """A line for each layer and one for both, from each pair's first and second answer."""

    def share(agreed: int) -> str:
        return f"{agreed} of {len(readings)} agree ({agreed / len(readings):.1%})"

    lines = []
    for layer, words in enumerate(("On the glass", "Behind it")):
        first, second = ([both[turn][layer] for both in readings] for turn in (0, 1))
        agreed = sum(a == b for a, b in zip(first, second, strict=True))
        value = kappa(first, second)
        text = "undefined" if value is None else f"{value:.2f}"
        lines.append(f"{words}: {share(agreed)}, Cohen's kappa {text}")
    return [*lines, f"In both layers: {share(sum(a == b for a, b in readings))}"]
