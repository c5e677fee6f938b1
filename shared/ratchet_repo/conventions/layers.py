"""The parts of a repository, and which way the imports between them go."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ratchet_repo.graph.index import Graph
from ratchet_repo.paths import folder_of, folders_above, name_of
from ratchet_repo.projects.file_roles import matches
from ratchet_repo.syntax.languages import syntax_of

Layers = dict[str, tuple[str, ...]]
"""The highest first, each with the lower ones that must not import it."""

_ROOT = "."
_MOST_LAYERS = 24
_BULK = 0.6  # A folder with this share of the code is looked into.
_RATIO = 5  # Of imports one way to those back, for that to be the direction.


def declared_layers(globs: Sequence[str]) -> Layers:
    return {glob: tuple(globs[depth + 1 :]) for depth, glob in enumerate(globs)}


def inferred_layers(graph: Graph, sources: Sequence[str]) -> Layers:
    parts = _parts(sources)
    flows = Counter(
        (part, other)
        for path, part in parts.items()
        for other in {parts.get(target) for target in graph.imported[path]}
        if other and other != part
    )
    traffic = Counter[str]()
    for pair, count in flows.items():
        traffic.update(dict.fromkeys(pair, count))
    order = _ordered(sorted(traffic, key=lambda part: (-traffic[part], part))[:_MOST_LAYERS], flows)
    return {
        part: tuple(
            lower
            for lower in order[depth + 1 :]
            if flows[part, lower] >= max(1, _RATIO * flows[lower, part])
        )
        for depth, part in enumerate(order)
    }


def layer_of(layers: Iterable[str], path: str) -> str | None:
    """The narrowest that holds it."""
    holding = (
        layer for layer in layers if ("/" not in path if layer == _ROOT else matches([layer], path))
    )
    return max(holding, key=len, default=None)


def _parts(sources: Sequence[str]) -> dict[str, str]:
    """For each file, the outermost folder that is more than a wrapper, or else the file itself."""
    sizes = Counter(folder for path in sources for folder in folders_above(path))
    inhabited = {folder_of(path) for path in sources}
    found = {}
    for path in sources:
        folders = [f for f in folders_above(path) if f in inhabited and f]
        if small := [folder for folder in folders if sizes[folder] <= _BULK * len(sources)]:
            found[path] = small[-1]
        elif syntax_of(path).folder_is_scope:  # Its files are not imported one by one.
            found[path] = folder_of(path) or _ROOT
        elif name_of(path) not in syntax_of(path).facades:
            found[path] = path
    return found


def _ordered(parts: list[str], flows: Counter[tuple[str, str]]) -> list[str]:
    """Each next one is the part that the rest, on balance, import least."""

    def height(part: str) -> tuple[int, int]:
        balances = [flows[part, other] - flows[other, part] for other in left]
        return sum(min(0, balance) for balance in balances), sum(balances)

    left, order = sorted(parts), []
    while left:
        order.append(max(left, key=height))
        left.remove(order[-1])
    return order
