"""Reads what a command takes from its `--help`."""

import re

from tests.support.repository import agent


def help_of(*command):
    ended = agent(*command, "--help")
    assert ended.status == 0, ended.stderr
    return ended.stdout


def subcommands(page):
    return [entry.split()[0] for entry in _entries(page, "Commands")]


def offered(page):
    """Each subcommand, argument, flag and choice. Placeholders and descriptions do not count."""
    found = {f"command {name}" for name in subcommands(page)}
    for number, entry in enumerate(_entries(page, "Arguments"), start=1):
        found |= {f"argument {number}", *[f"argument {number} repeats"] * ("<list" in entry)}
    for flags, value, _ in _options(page):
        found |= {f"{flag} VALUE" if value else flag for flag in flags}
        words = value.strip("[]<>").split("|") if "|" in value else ()
        found |= {f"{flag} {word}" for flag in flags for word in words if not word.isupper()}
    return found


def required(page):
    arguments = enumerate(_entries(page, "Arguments"), start=1)
    return {
        *(f"argument {number}" for number, entry in arguments if "required]" in entry),
        *(max(flags, key=len) for flags, _, entry in _options(page) if "required]" in entry),
    }


def _options(page):
    for entry in _entries(page, "Options"):
        words = re.split(r"  |\n", entry)[0].replace(",", " ").split()
        flags = [word for word in words if word.startswith("-")]
        yield flags, "".join(word for word in words if word not in (*flags, "/")), entry


def _entries(page, heading):
    section = re.search(rf"(?m)^{heading}:\n((?: .*\n)+)", page)
    return re.findall(r"(?m)^  (\S.*(?:\n   .*)*)", section[1]) if section else []
