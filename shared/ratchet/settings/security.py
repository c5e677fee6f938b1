"""The security gate's settings."""

from pydantic import BaseModel

from ratchet.settings.types import Names, RepositoryMaySet, Url

_PERMISSIVE = """0BSD Apache-2.0 BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause BSL-1.0 CC-BY-3.0 CC-BY-4.0
    CC0-1.0 CNRI-Python HPND ISC MIT MIT-0 MIT-CMU MPL-2.0 PSF-2.0 Python-2.0 Unicode-3.0
    Unicode-DFS-2016 Unlicense Zlib""".split()


class SecuritySettings(BaseModel):
    """Each one is described in docs/security.md."""

    allowed_licenses: RepositoryMaySet[Names] = tuple(_PERMISSIVE)
    security_ignore: RepositoryMaySet[Names] = ()
    osv_url: Url = "https://api.osv.dev"
    osv_database: str | None = None
    licenses_url: Url = "https://api.deps.dev"
    check_pulls: bool = True
    security_url: Url | None = None
    docs_url: Url | None = None
