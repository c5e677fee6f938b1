"""The licences of the packages that are installed in a checkout."""

import json
import re
from contextlib import suppress
from email.parser import HeaderParser
from pathlib import Path

from ratchet_repo.paths import folders_above
from ratchet_repo.syntax.python.requirements import canonical
from ratchet_security.dependencies.declared import Dependency
from ratchet_security.dependencies.locks import license_in


def installed_licenses(checkout: Path, dependency: Dependency) -> list[str]:
    """Each way that it states its licence, the most exact first. Another version does not count."""
    if not re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", dependency.name):
        return []
    for folder in folders_above(dependency.path):
        read = {"npm": _node, "PyPI": _python}.get(dependency.ecosystem)
        with suppress(OSError, ValueError, AttributeError):
            if read and (stated := read(checkout / folder, dependency)):
                return stated
    return []


def _node(folder: Path, dependency: Dependency) -> list[str]:
    package = json.loads((folder / "node_modules" / dependency.name / "package.json").read_bytes())
    return [license_in(package)] if dependency.version in ("", package.get("version")) else []


def _python(folder: Path, dependency: Dependency) -> list[str]:
    for info in folder.glob("*venv/lib/python*/site-packages/*.dist-info"):
        name, _, version = info.stem.rpartition("-")
        if canonical(name) == dependency.name and dependency.version in ("", version):
            fields = HeaderParser().parsestr((info / "METADATA").read_text(errors="replace"))
            classifiers = [
                c for c in fields.get_all("Classifier", []) if c.startswith("License ::")
            ]
            names = [classifier.rpartition("::")[2].strip() for classifier in classifiers]
            classified = " or ".join(name for name in names if name != "OSI Approved")
            return [fields.get("License-Expression", ""), fields.get("License", ""), classified]
    return []
