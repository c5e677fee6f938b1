"""A cost that grows faster with an input than it did."""

from collections.abc import Sequence

from ratchet_judge.evidence.differential.sides import SIZES, SLOW, Record

_STEEP = 3  # Twice the input takes twice as long in linear code, and 4 times in quadratic.
_DOUBLINGS = (2, 3)  # Either will do, as any one of the short times may be too long by chance.
_SLOWER = 8


def grows_faster(olds: Sequence[Record], news: Sequence[Record]) -> bool:
    old: list[float] = olds[0].get("times", []) if olds else []
    new: list[float] = news[0].get("times", []) if news else []
    if len(new) < 3 or len(old) < len(new) or new[-1] < SLOW:
        return False
    is_steep = any(new[-1] > _STEEP**n * new[-1 - n] for n in _DOUBLINGS if n < len(new))
    return is_steep and new[-1] > _SLOWER * old[len(new) - 1]


def growth_told(old: Record, new: Record) -> str:
    last = len(new["times"]) - 1
    before, after = (f"{1000 * side['times'][last]:.2g}" for side in (old, new))
    return (
        f"for {SIZES[last]:,} items it took {float(before):g} ms, and now takes {float(after):g} ms"
    )
