"""The real components: which tests each has, what they depend on, and what they need installed."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Component:
    """Paths are prefixes, from the repository's root."""

    name: str
    tests: tuple[str, ...]  # Where its tests may be. Each is marked `real(component=NAME)`.
    uses: tuple[str, ...] = ()  # What no import shows: services that it starts, and data.
    programs: tuple[str, ...] = ()  # For scripts/components.
    extras: tuple[str, ...] = ()  # For scripts/install.
    launcher: tuple[str, ...] = ()  # A command that pytest runs under.
    spread: Literal["worksteal", "loadfile", ""] = ""  # How its tests may share several cores.
    needs_every_core: bool = False


USED_BY_ALL = (
    "constraints.txt",
    "pyproject.toml",
    "scripts/common.sh",
    "scripts/components",
    "scripts/install",
)
# It imports every service, and loads only those that a command needs.
HOST = "services/ratchet_cli/"
_BENCH, _BUILDER, _DOCS, _JUDGE, _LEARNING, _SECURITY, _UPKEEP = (
    f"services/ratchet_{name}/"
    for name in ("bench", "builder", "docs", "judge", "learning", "security", "upkeep")
)
_EVERY_SERVICE = "services/"
# Over HTTP.
CALLS = {
    _BENCH: (_BUILDER, _JUDGE),
    _BUILDER: (_DOCS, _JUDGE, _LEARNING, _SECURITY),
    _JUDGE: (_SECURITY,),
    _UPKEEP: (_BUILDER, _JUDGE, _LEARNING),
}

_GO, _RUST = "shared/ratchet_ecosystems/go/", "shared/ratchet_ecosystems/rust/"
_EMBEDDED, _TRAINING = "shared/ratchet/models/embedded/", f"{_LEARNING}training/"
# Each does nothing without its toolchain or extra, so a component uses one only by naming it.
OPTIONAL = (_GO, _RUST, _EMBEDDED, _TRAINING)

_LANGUAGES = "tests/real/languages/"
_N8N = (_EVERY_SERVICE, "n8n/", "deploy/n8n.sh", "tests/real/n8n/package")

# They start in this order: long ones first, and last the one that spreads best over idle cores.
COMPONENTS = (
    Component(
        "n8n",
        tests=("tests/real/n8n/",),
        uses=(*_N8N, "tests/released/f482850/workflows.jsonl", "tests/real/octokit/"),
        programs=("n8n", "gitea", "queue", "schemas"),
        spread="loadfile",
    ),
    Component(
        "training",
        tests=("tests/real/training/",),
        uses=(*_N8N, _EMBEDDED, _TRAINING, "scripts/llama.cmake"),
        programs=("n8n", "ollama"),
        extras=("embedded", "training"),
        spread="worksteal",
    ),
    Component(
        "docker",
        tests=(
            "tests/ratchet_sandbox/test_sandboxes.py",
            "tests/real/languages/test_prepare.py",
            "tests/real/test_compose.py",
            "tests/real/test_databases.py",
            "tests/whole/judge/test_containment.py",
        ),
        uses=(
            *(_EVERY_SERVICE, "n8n/", "sandbox/", "scripts/engine"),
            *(".dockerignore", "compose.yaml", "compose.gpu.yaml", "deploy/"),
        ),
        programs=("engine", "queue", "nodejs", "torch_wheel"),
        launcher=("python", "-m", "tests.support.real.engine"),
        spread="loadfile",
    ),
    Component(
        "node",
        tests=(_LANGUAGES,),
        uses=(_BUILDER, "tests/real/node/"),
        programs=("node_tools",),
        spread="worksteal",
    ),
    Component(
        "environments",
        tests=("tests/real/environments/",),
        uses=(_BUILDER,),
        programs=("nodejs", "compiler"),
        spread="worksteal",
    ),
    Component(
        "agents",
        tests=("tests/real/agents/",),
        uses=(_EVERY_SERVICE, "tests/real/agents/package"),
        programs=("agents",),
        launcher=("python", "-m", "tests.support.real.offline"),
        spread="worksteal",
    ),
    Component(
        "bugs",
        tests=(
            "tests/real/test_bugs.py",
            "tests/real/test_threads.py",
            f"{_LANGUAGES}test_briefs.py",
        ),
        uses=(_BENCH, _UPKEEP),
        spread="worksteal",
    ),
    Component("rust", (_LANGUAGES,), (_BUILDER, _RUST), ("rust", "sources"), spread="worksteal"),
    Component("go", (_LANGUAGES,), (_BUILDER, _GO), ("go", "sources"), spread="worksteal"),
    Component(
        "databases",
        tests=("tests/real/test_databases.py",),
        uses=(_JUDGE,),
        programs=("queue", "mongodb", "mysql", "nodejs"),
    ),
    Component(
        "fuzzing",
        (
            "tests/real/test_fuzzing.py",
            "tests/ratchet_ecosystems/test_recipe_fuzzing.py",
            "tests/ratchet_workspace/test_patch_fuzzing.py",
        ),
        (_EVERY_SERVICE, _TRAINING),
    ),
    Component(
        "install",
        tests=("tests/real/test_installed.py",),
        uses=(_EVERY_SERVICE, "n8n/", "sandbox/", "shared/", ".gitignore"),
    ),
    Component(
        "manual",
        tests=("tests/test_manual.py",),
        uses=(_EVERY_SERVICE, "README.md", "CONTRIBUTING.md", "docs/", "benchmarks/"),
        spread="worksteal",
    ),
    Component(
        "action",
        tests=("tests/real/test_action.py",),
        uses=(_JUDGE, "action.yml", "docs/ci.md"),
        programs=("actionlint",),
    ),
    Component("archive", ("tests/real/test_archive.py",), (_EVERY_SERVICE,), ("seaweedfs",)),
    Component("docs-cache", ("tests/real/test_docs_manual.py",), (_DOCS,), ("manuals",)),
    Component(
        "browser", ("tests/ratchet_learning/test_stats.py",), (_EVERY_SERVICE,), ("chromium",)
    ),
    Component("scanner", ("tests/ratchet_security/test_osv.py",), (_SECURITY,), ("osv",)),
    Component(
        "runs",
        tests=(
            "tests/whole/",
            "tests/ratchet_builder/repairs/test_patchers.py",
            "tests/ratchet_docs/test_builder_lookups.py",
            "tests/ratchet_learning/test_durability.py",
            "tests/ratchet_learning/test_promotion.py",
            _LANGUAGES,
        ),
        uses=(_EVERY_SERVICE, _GO, _TRAINING),
        spread="worksteal",
    ),
    Component(
        "models",
        tests=("tests/real/test_models.py",),
        uses=(_BUILDER, _EMBEDDED, "examples/", "scripts/demo", "scripts/llama.cmake"),
        programs=("ollama",),
        extras=("embedded",),
        needs_every_core=True,
    ),
)
