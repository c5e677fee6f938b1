"""What a model should look at in one attempt, the most pressing first."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ratchet.contracts.card import Card
from ratchet.contracts.findings import Diagnostic
from ratchet.text import clip
from ratchet_builder.attempts.history import Candidate
from ratchet_builder.context.file_listing import listing
from ratchet_builder.context.guidance import Guidance
from ratchet_builder.context.rank import Suspect, suspect_at
from ratchet_ecosystems.base.results import file_of
from ratchet_gates.schemas.conformity import is_contract
from ratchet_gates.schemas.data_model import is_migration
from ratchet_repo.conventions.model import Brief
from ratchet_repo.file_names import is_prose, may_hold_secrets
from ratchet_repo.paths import folder_of
from ratchet_repo.projects.file_roles import is_test_module, matches
from ratchet_repo.snapshot import Snapshot
from ratchet_repo.syntax.languages import family_of
from ratchet_repo.syntax.structure import changed_functions, function_of_test

_LONGEST_TEST = 30
_NAME_CHARACTERS = 16
RIVAL_SHARE = 0.6  # Of the best score, for another suspect to be worth an attempt.


@dataclass(frozen=True)
class Focus:
    """What stays the same through a run."""

    card: Card
    brief: Brief
    ranked: Sequence[Suspect]
    relatives: Sequence[Suspect]  # Of the likeliest.
    is_test: Callable[[str], bool]
    needs_test: bool
    runners: Sequence[str] = ()
    property_library: str = ""
    beside_the_point: frozenset[str] = frozenset()  # Tests that fail for their surroundings.
    guidance: Guidance = field(default_factory=Guidance)
    contracts: bool = False  # They come first, in the run and in each prompt.

    @property
    def language(self) -> str:
        return (family_of(self.ranked[0].path) or "") if self.ranked else ""

    @property
    def kind(self) -> str:
        """Tasks of one kind share a record of what works."""
        work = "refactor" if self.card.kind == "refactor" else "new" if self.needs_test else "bug"
        return f"{self.language} {work}".strip()

    def card_for(self, state: Snapshot) -> Card:
        """With the rules for the files at issue among its constraints."""
        card, best = self.card, self.ranked[0].score if self.ranked else 0
        paths = set(state.changes)
        if any(rule.path for rule in self.guidance.rules):
            likely = (s for s in self.ranked if s.score >= RIVAL_SHARE * best)
            found = {suspect.path for suspect in (*likely, *named_files(card.wording, state))}
            paths |= {path for path in found if matches(card.allowed_paths or ["**"], path)}
            paths |= {path for path in card.allowed_paths if "*" not in path}
        rules = self.guidance.rules_for(paths)
        return card.model_copy(update={"constraints": (*card.constraints, *rules)})

    def failing_already(self, parent: Candidate) -> list[Diagnostic]:
        """If the card names no tests, one that fails on the base may be the task and its proof."""
        if self.card.tests or (parent.evidence and parent.evidence.proving_tests):
            return []
        red = parent.inspection.tests.red
        return [result.as_diagnostic() for result in red if result.id not in self.beside_the_point]

    def suspects(self, state: Snapshot, errors: Sequence[Diagnostic], turn: int) -> list[Suspect]:
        """Odd turns try the next rival. Even ones return to the likeliest, for a fresh sample."""
        ranked = self.ranked
        rivals = [other for other in ranked[1:] if other.score >= RIVAL_SHARE * ranked[0].score]
        rival = [rivals[turn // 2 % len(rivals)]] if turn % 2 and rivals else []
        changed = [suspect for suspect in _changed(state) if not self.is_test(suspect.path)]
        return [*self._pointed_at(state, errors), *changed, *rival, *ranked]

    def named_code(self, state: Snapshot) -> list[Suspect]:
        """The likeliest function of each source file that the card names."""
        named = {suspect.path for suspect in named_files(self.card.wording, state)}
        best = {suspect.path: suspect for suspect in reversed(self.ranked) if suspect.path in named}
        return sorted(best.values(), key=lambda suspect: -suspect.score)

    def contract_files(self, state: Snapshot) -> list[Suspect]:
        """Those that the patch changes, then the schemas, then the latest migrations."""
        paths = [p for p in state.paths[::-1] if self.contracts and is_contract(state, p)]
        paths.sort(key=lambda p: (p not in state.changes, p.endswith(".sql") or is_migration(p)))
        return [Suspect(path, "") for path in paths if not self.is_test(path)]

    def other_files(self, state: Snapshot) -> Iterator[Suspect]:
        """The patch's tests, files to imitate if the code is new, then what may change."""
        paths = showable(state)
        yield from (Suspect(path, "") for path in filter(self.is_test, state.edited))
        if self.needs_test:
            code = PurePosixPath(self.ranked[0].path if self.ranked else "")
            tests = list(filter(is_test_module, paths))
            tests.sort(key=lambda p: (family_of(p) != family_of(code.name), code.stem not in p))
            yield from (Suspect(path, "") for path in tests[:1])
            yield from (Suspect(path, "") for path in self.brief.exemplary[:2])
        yield from (Suspect(path, "") for path in paths if matches(self.card.allowed_paths, path))

    def listing(self, state: Snapshot, most: int) -> list[str]:
        """`most` is the number of names that there is room for."""
        near = {folder_of(suspect.path) for suspect in self.ranked[:3]}
        return listing(state.paths, most * _NAME_CHARACTERS, near) if most else []

    def _pointed_at(self, state: Snapshot, errors: Sequence[Diagnostic]) -> Iterator[Suspect]:
        """A failing test's traceback is already in the ranking, except where it meets the patch."""
        for error in errors:
            places = [(frame.path, frame.line) for frame in reversed(error.frames)]
            is_exact = error.gate != "tests" or error.rule == "unimported"
            for path, line in places or [(error.path, error.line or 1)]:
                is_code = not self.is_test(path)
                if (is_exact or is_code) if path in state.changes else (is_exact and is_code):
                    yield suspect_at(state, path, line)


def named_files(wording: str, state: Snapshot) -> Iterator[Suspect]:
    words = set(re.findall(r"[\w./\[\]-]*\w", wording.lower()))
    for path in showable(state):
        file = PurePosixPath(path.lower())
        is_front_page = is_prose(path) and "/" not in path  # "the README"
        names = {str(file), file.name, *([file.stem] if is_front_page else [])}
        if names & words or (" " in path and path in wording):
            yield Suspect(path, "")


def one_cause(errors: Sequence[Diagnostic], is_test: Callable[[str], bool]) -> list[Diagnostic]:
    """The largest group that is raised at one place in the code, or else lies in one file."""
    groups: dict[object, list[Diagnostic]] = {}
    for error in errors:
        raised = [frame for frame in error.frames[-1:] if not is_test(frame.path)]
        groups.setdefault(raised[0] if raised else error.path, []).append(error)
    return max(groups.values(), key=len)


def varied(errors: Sequence[Diagnostic]) -> list[Diagnostic]:
    """One of each kind first: thirty cases of one test say little more than one does."""
    firsts = {(e.test or e.path).partition("[")[0] + e.rule: e for e in reversed(errors)}
    chosen = set(firsts.values())
    return sorted(errors, key=lambda error: error not in chosen)


def code_of(state: Snapshot, error: Diagnostic, most: int = _LONGEST_TEST) -> str:
    """A failing test's function, or as much as leads up to the failure; else the error's line."""
    unit = function_of_test(state, error.test) if error.test else None
    if unit is None:
        lines = state.lines(error.path)
        return clip("".join(lines[error.line - 1 : error.line]).strip(), 200) if error.line else ""
    lines = state.lines(file_of(error.test or ""))
    header = next(
        (n for n in unit.lines if re.match(r"\s*(async +)?def ", lines[n])), unit.lines[0]
    )
    numbers = list(range(header, unit.lines.stop))
    if len(numbers) > most and error.line:
        numbers = [header, *range(header + 1, min(error.line, unit.lines.stop))[-most // 2 :]]
    return "\n".join(clip(lines[n].removeprefix(unit.indent), 200) for n in numbers[:most])


def _changed(state: Snapshot) -> Iterator[Suspect]:
    for path in filter(state.has, state.changes):
        touched = changed_functions(state, path)
        yield from (Suspect(path, unit.qualified, unit.lines.start + 1) for unit in touched)
        if not touched:
            yield Suspect(path, "", min(state.changed_lines(path), default=1))


def showable(state: Snapshot) -> list[str]:
    return [path for path in state.paths if family_of(path) or not may_hold_secrets(path)]
