"""Maven's and Gradle's files."""

from ratchet_repo.syntax.base.packaging import Packaging

_BUILDS = {"pom.xml": "maven", "build.gradle": "gradle", "build.gradle.kts": "gradle"}


class JavaPackaging(Packaging):
    """It has no markers, so only a package's own commands check Java."""

    builds = _BUILDS
    declarations = ("pom.xml", "*.gradle", "*.gradle.kts", "gradle.properties")
