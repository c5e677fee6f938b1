"""What a script's command is for."""

import re
from typing import Literal

from ratchet_repo.syntax.javascript.chains import MANAGERS, is_for_other_packages
from ratchet_repo.syntax.javascript.shell import Command

Purpose = Literal[
    "tests",  # By a runner that gives each test's result.
    "other tests",
    "tests elsewhere",  # Other packages' own.
    "check",
    "build",
    "migration",
    "tidying",
    "browser",
    "network",
    "nothing",
    "unknown",
]
NODE_TEST, BUN_TEST = "node --test", "bun test"
LINTERS_AROUND_ESLINT = re.compile(r"(xo|(semi|ts-)?standard|(next|ng|expo|gts|\S+-service) lint)")

_RUNNERS = {
    "vitest": r"vitest(?! (bench|typecheck|list|init)\b)",
    "jest": r"jest|(react-scripts|craco|react-app-rewired|tsdx|dts) test",
    "mocha": r"(ts-)?mocha",
    "ava": r"ava",
    BUN_TEST: r"bun (--\S+ )*test",
    NODE_TEST: r"(node|tsx) (.* )?--test|borp",
}
_PURPOSES: dict[Purpose, str] = {
    "nothing": r"echo|printf|true|exit|:|sleep|clear|codecov|coveralls|open|husky|lint-staged"
    r"|(c8|nyc) \S+|tsc .*--(clean|init|version)|\S+ (-v|--version)$|vitest (bench|list)",
    "browser": r"(playwright(-test)?|pw-test|cypress|karma|wdio|testcafe|nightwatch|protractor|wtr"
    r"|web-test-runner|test-storybook|airtap|zuul|testem|start-server-and-test|ng (test|e2e))"
    r"|vitest .*--browser(?!\S*=false)\S*",
    "network": r"(npm|pnpm|yarn|bun)( npm)? (audit|install|i|ci|add|outdated|dlx|publish)"
    r"|(yarn|pnpm)$|audit-ci|snyk|curl|wget|docker(-compose)?|wait-on|linkinator",
    "other tests": r"tape?|uvu|jasmine|qunit|lab|brittle|tapes|zora|pta|cucumber-js|poku|japa"
    r"|nodeunit|vows|(deno|hardhat|ember|aegir|make|gulp|grunt|node ace) test",
    "check": r"eslint|prettier|biome|oxlint|oxfmt|tslint|jshint|stylelint|markdownlint\S*|remark"
    r"|tsd|tstyche|dtslint|attw|publint|knip|depcheck|cspell|size-limit|svelte-check|flow|dprint"
    rf"|{LINTERS_AROUND_ESLINT.pattern}|(vue-)?ts(c|go) (.* )?--noEmit|vitest typecheck",
    "migration": r"prisma (migrate (deploy|dev|reset)|db (push|seed))|drizzle-kit (migrate|push)"
    r"|(knex|sequelize|typeorm)\S* (.* )?(migrate:(latest|up)|(seed|migration):run|db:\S+)"
    r"|node-pg-migrate up",
    "tidying": r"rm|rimraf|del(-cli)?|premove|shx rm",
    "build": r"(vue-)?ts(c|go)|tsup|tsdown|tshy|unbuild|rollup|webpack|esbuild|babel|swc|cp|mkdir"
    r"|cpy|copyfiles|ncp|shx|microbundle|\S+ (build|generate|prepare|sync|compile)",
}
_ABOUT_CHECKS = re.compile(r"lint|check|types?\b|typescript|format|verify|validate|\btest|spec\b")
_ABOUT_BUILDS = re.compile(r"build|compile|bundle|gen(erate)?\b|prepare|setup|copy|fixture")


def runner_of(command: Command) -> str | None:
    if command.folder or _begins(command, _PURPOSES["browser"]):
        return None
    return next((name for name, pattern in _RUNNERS.items() if _begins(command, pattern)), None)


def purpose_of(command: Command) -> Purpose:
    if command.rest.endswith("&"):
        return "network"  # A server for the steps after it.
    if runner_of(command):
        return "tests"
    said = " ".join(command.arguments)
    if is_for_other_packages(command) or (command.folder and command.program in MANAGERS):
        if _ABOUT_BUILDS.search(said) and not re.search(r"\btest\b", said):
            return "build"
        return "tests elsewhere" if re.search("test|unit|jest", said) else "nothing"
    for purpose, pattern in _PURPOSES.items():
        if _begins(command, pattern):
            return purpose
    return "unknown"


def reads_as_a_check(command: Command) -> bool:
    """For a command of unknown purpose, going by its words and its script's name."""
    said = f"{re.sub('^(pre|post)?test', '', command.script)} {' '.join(command.words)}"
    return bool(_ABOUT_CHECKS.search(said)) and not _ABOUT_BUILDS.search(said)


def _begins(command: Command, pattern: str) -> bool:
    return bool(re.match(rf"(?:{pattern})(?: |$)", " ".join(command.words)))
