"""The docs cache's settings."""

import re
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from ratchet.settings.types import Names, not_a_flag

# By the name that code imports. Each address is tried in turn, so the installed version's is first.
_MANUALS = {
    "python": "docs.python.org/{major}.{minor}/ docs.python.org/3/",
    "aiohttp": "docs.aiohttp.org/en/v{version}/ docs.aiohttp.org/en/stable/",
    "click": "click.palletsprojects.com/en/{major}.{minor}.x/ click.palletsprojects.com/en/stable/",
    "django": "docs.djangoproject.com/en/{major}.{minor}/ docs.djangoproject.com/en/stable/",
    "flask": "flask.palletsprojects.com/en/{major}.{minor}.x/ flask.palletsprojects.com/en/stable/",
    "matplotlib": "matplotlib.org/{version}/ matplotlib.org/stable/",
    "numpy": "numpy.org/doc/{major}.{minor}/ numpy.org/doc/stable/",
    "pandas": "pandas.pydata.org/pandas-docs/version/{major}.{minor}/ pandas.pydata.org/docs/",
    "pydantic": "docs.pydantic.dev/{major}.{minor}/ docs.pydantic.dev/latest/",
    "pytest": "docs.pytest.org/en/{major}.{minor}.x/ docs.pytest.org/en/stable/",
    "requests": "requests.readthedocs.io/en/v{version}/ requests.readthedocs.io/en/latest/",
    "scipy": "docs.scipy.org/doc/scipy-{version}/ docs.scipy.org/doc/scipy/",
    "sqlalchemy": "docs.sqlalchemy.org/en/{major}{minor}/ docs.sqlalchemy.org/en/latest/",
    "go": "pkg.go.dev/{module}@go{version} pkg.go.dev/{module}",
    "node": "nodejs.org/docs/v{version}/api/{module}.html nodejs.org/api/{module}.html",
}
_OTHER_SITES = """developer.mozilla.org doc.rust-lang.org docs.github.com docs.npmjs.com
docs.oracle.com docs.rs fastapi.tiangolo.com go.dev jestjs.io packaging.python.org peps.python.org
react.dev vitest.dev www.postgresql.org www.python-httpx.org www.rfc-editor.org www.sqlite.org
www.typescriptlang.org"""
DEFAULT_SITES = tuple(
    f"https://{host}"
    for host in sorted({*_OTHER_SITES.split(), *(m.partition("/")[0] for m in _MANUALS.values())})
)
_SITE = re.compile(r"https?://((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:\d+)?")


def _is_site(site: str) -> bool:
    try:
        parts = urlsplit(site)
        if re.fullmatch(r"[\d.]+", parts.hostname or ""):
            ip_address(parts.hostname or "")
        return bool(_SITE.fullmatch(site)) and parts.port != 0
    except ValueError:
        return False


def _sites(entries: tuple[str, ...]) -> tuple[str, ...]:
    sites: list[str] = []
    for entry in entries:
        site = (entry if "://" in entry else f"https://{entry}").lower().rstrip("/")
        if not _is_site(site):
            raise ValueError(f'"{entry}" is not a site such as docs.python.org, with no path')
        sites += {"default": DEFAULT_SITES, "none": ()}.get(entry.lower(), (site,))
    return tuple(sites)


def _addresses(templates: tuple[str, ...]) -> tuple[str, ...]:
    for template in templates:
        filled = re.sub(r"\{(version|major|minor|module)\}", "1", template)
        if not re.fullmatch(r"https?://[^\s{}#]+", filled):
            raise ValueError(
                f'"{template}" is not an http:// or https:// address, '
                "in which {version}, {major}, {minor} and {module} may stand"
            )
    return templates


class DocsSettings(BaseModel):
    """Each one is described in docs/docs-cache.md."""

    docs_sites: Annotated[Names, AfterValidator(_sites)] = DEFAULT_SITES
    docs_manuals: dict[str, Annotated[Names, AfterValidator(_addresses)]] = Field(
        default_factory=dict
    )
    docs_fresh_days: Annotated[
        float, Field(ge=0, allow_inf_nan=False), BeforeValidator(not_a_flag)
    ] = 7
    docs_webhook: bool = False

    @property
    def manuals(self) -> dict[str, tuple[str, ...]]:
        """The user's, over the built-in ones."""
        built_in = {n: tuple(f"https://{a}" for a in text.split()) for n, text in _MANUALS.items()}
        return built_in | {name.lower(): given for name, given in self.docs_manuals.items()}
