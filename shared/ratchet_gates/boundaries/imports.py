"""New imports: each must lead somewhere, and go the way that the repository's others go."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from ratchet.contracts.findings import Diagnostic
from ratchet.settings.load import Settings
from ratchet_ecosystems.registry import ecosystem_for
from ratchet_gates.baseline.measure import Baseline
from ratchet_gates.boundaries.rules import declared_rules
from ratchet_repo.graph.index import Graph
from ratchet_repo.graph.resolve import Resolver
from ratchet_repo.paths import shared_depth
from ratchet_repo.projects.file_roles import is_fixture
from ratchet_repo.projects.requirements import (
    declared_names,
    providers_of,
    stub_providers_of,
)
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.base.imports import Import
from ratchet_repo.syntax.languages import family_of, syntax_of
from ratchet_repo.syntax.structure import imports_in

_FEWEST = 2  # Imports one way, for that to be the dominant direction.
_RATIO = 5


def boundary_errors(
    settings: Settings, trusted: Snapshot, baseline: Baseline, graph: Graph, state: Snapshot
) -> list[Diagnostic]:
    resolver, rules = Resolver(state), declared_rules(settings, trusted)
    directions = cache(lambda: _directions(baseline, graph))
    errors = list(_orphaned(graph, resolver))
    for path, item in _new_imports(state):
        targets = resolver.targets(path, item)
        if not item.optional and (gap := _gap(baseline, graph, resolver, path, item, targets)):
            errors.append(_error("unresolved", path, item, gap))
        if baseline.is_test(path):
            continue
        applicable = rules[syntax_of(path)]
        for target in targets or [item.module]:
            if applicable:
                broken = (rule.name for rule in applicable if rule.forbids(path, target))
                problem = next((f'breaks the rule "{name}"' for name in broken), None)
            else:
                sides = _sides(path, target) if targets else None
                problem = sides and _against_the_flow(directions(), *sides)
            if problem:
                errors.append(_error("direction", path, item, problem))
                break
    return errors


def _error(rule: str, path: str, item: Import, problem: str) -> Diagnostic:
    message = f'the import of "{item.module}" {problem}'
    return Diagnostic(gate="boundaries", rule=rule, message=message, path=path, line=item.line)


def _new_imports(state: Snapshot) -> Iterator[tuple[str, Import]]:
    for path in (p for p in state.edited if family_of(p) and not is_fixture(state, p)):
        before = imports_in(path, state.base.text(state.origin(path)))
        old = {(item.module, name) for item in before for name in item.names or ("",)}
        old = {pair for pair in old if path not in state.moves or pair[0][:1] != "."}
        for item in imports_in(path, state.text(path)):
            if names := tuple(n for n in item.names or ("",) if (item.module, n) not in old):
                yield path, item._replace(names=names if item.names else ())


def _orphaned(graph: Graph, resolver: Resolver) -> Iterator[Diagnostic]:
    """Old imports of the files that the patch deletes."""
    state = resolver.snapshot
    deleted = {path for path in state.changes if family_of(path) and not state.has(path)}
    for path in graph.imported if deleted else ():
        if state.has(path) and not deleted.isdisjoint(graph.imported[path]):
            for item in imports_in(path, state.text(path)):
                was = set(graph.resolver.targets(path, item) or ())
                now = set(resolver.targets(path, item) or ())
                is_gone = (
                    was and was <= deleted and not now and not syntax_of(path).imports.name_folders
                )
                if is_gone and not item.optional:
                    yield _error("unresolved", path, item, "leads to a file that the patch deletes")


def _gap(
    baseline: Baseline,
    graph: Graph,
    resolver: Resolver,
    path: str,
    item: Import,
    targets: list[str] | None,
) -> str | None:
    """Why an import resolves to nothing."""
    imports, environment = resolver.of(syntax_of(path).imports), baseline.environment_of(path)
    if targets is None:
        return "resolves to no file"
    if targets or imports.is_internal(path, item):
        return imports.absent_name(path, item)
    if environment is None:
        return None
    name = ecosystem_for(environment.language).absent_package(environment, item.module)
    if name is None or _is_declared(resolver.snapshot, name) or _is_in_use(graph, name):
        return None
    return "resolves to nothing: no such package is installed or declared"


def _is_declared(state: Snapshot, name: str) -> bool:
    return not declared_names(state).isdisjoint(providers_of(name) | stub_providers_of(name))


def _is_in_use(graph: Graph, name: str) -> bool:
    def imported() -> set[str]:
        return {item.module for facts in graph.files.values() for item in facts.imports}

    modules = graph.snapshot.recalled("modules", imported)
    return any(module == name or module.startswith((f"{name}.", f"{name}/")) for module in modules)


def _sides(importer: str, target: str) -> tuple[str, str] | None:
    """The sibling folders at which two paths part; None unless both lie in one."""
    ours, theirs = importer.split("/")[:-1], target.split("/")[:-1]
    depth = shared_depth(importer, target) + 1
    if depth > min(len(ours), len(theirs)):
        return None
    return "/".join(ours[:depth]), "/".join(theirs[:depth])


def _directions(baseline: Baseline, graph: Graph) -> Counter[tuple[str, str] | None]:
    sources = (path for path in graph.imported if not baseline.is_test(path))
    return Counter(_sides(path, target) for path in sources for target in graph.imported[path])


def _against_the_flow(
    counts: Counter[tuple[str, str] | None], ours: str, theirs: str
) -> str | None:
    along, against = counts[ours, theirs], counts[theirs, ours]
    if against < max(_FEWEST, _RATIO * along):
        return None
    return f"goes against the repository's direction: {theirs} imports {ours} {against} times"
