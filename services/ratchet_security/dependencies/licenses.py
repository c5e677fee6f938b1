"""The licences of the packages that a change brings, against the allow-list."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ratchet.contracts.security import Policy
from ratchet.text import clip
from ratchet_repo.manifests import strings
from ratchet_security.dependencies.api import Api, NoAnswer
from ratchet_security.dependencies.changes import Shift
from ratchet_security.dependencies.declared import Dependency
from ratchet_security.dependencies.installed import installed_licenses
from ratchet_security.dependencies.spdx import allow_list, expression_in, is_allowed
from ratchet_security.findings import Gap, Outcome

_SYSTEMS = {"PyPI": "pypi", "npm": "npm", "Go": "go", "crates.io": "cargo"}


def license_outcomes(
    shift: Shift, arrivals: Sequence[Dependency], policy: Policy, url: str, checkout: Path | None
) -> Iterator[Outcome]:
    allowed = allow_list(policy.allowed_licenses)
    # A range that only widens or narrows names no new release.
    wanted = [item for item in arrivals if item.version or not shift.had(item)]
    with closing(Api(url)) as api, ThreadPoolExecutor(8) as pool:
        sources = _Sources(api, checkout)
        for item, found in zip(wanted, pool.map(sources.license_of, wanted), strict=True):
            if isinstance(found, Gap):
                yield found
            elif not is_allowed(found, allowed):
                earlier = map(sources.license_of, shift.earlier(item))
                if str(found) not in map(str, earlier):
                    message = f"{item} is under {found}, which allowed_licenses does not allow."
                    yield shift.finding("licenses", item, rule="disallowed", message=message)


@dataclass(frozen=True)
class _Sources:
    api: Api
    checkout: Path | None

    def license_of(self, item: Dependency) -> Any:
        """An expression, or the gap where one should be."""
        why = "no licence is stated" if item.version else "no version is pinned"
        try:
            for text in filter(None, self._statements(item)):
                if (expression := expression_in(text)) is not None:
                    return expression
                why = f'"{clip(" ".join(text.split()), 60)}" is not a known licence'
        except NoAnswer as error:
            why = why if why.startswith('"') else str(error)
        return Gap("licenses", str(item), why, item.path)

    def _statements(self, item: Dependency) -> Iterator[str]:
        yield from installed_licenses(self.checkout, item) if self.checkout else ()
        yield item.license
        if item.version:
            name, version = quote(item.name, safe=""), quote(item.version, safe="")
            path = f"/v3/systems/{_SYSTEMS[item.ecosystem]}/packages/{name}/versions/{version}"
            if (release := self.api.ask(path)) is None:
                raise NoAnswer(f"{self.api.url} does not know the release")
            each = strings(release.get("licenses"))
            yield " AND ".join(f"({one})" if len(each) > 1 else one for one in each)
