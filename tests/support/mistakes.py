"""Nearly-right patches, each with a right twin, as a TOML file has them."""

import re
import tomllib


def mistakes_in(file):
    return tomllib.loads(file.read_text())


def findings(ended):
    risks = (risk["text"] for risk in ended.report["review"]["risks"])
    return "\n".join([*(() if ended.verdict == "accepted" else [ended.reasons]), *risks])


def is_caught(repo, case):
    """The twin must be accepted. The wrong patch is not, or has a finding that names its fault."""
    repo.commit(case["base"]).card(goals=case["goals"], **case.get("card", {}))
    wrong, twin = (repo.verify(case[side]) for side in ("wrong", "twin"))
    assert twin.verdict == "accepted", twin.reasons
    assert wrong.verdict != "error", wrong.reasons
    is_named = [bool(re.search(case.get("names", ""), findings(one))) for one in (wrong, twin)]
    return wrong.verdict != "accepted" or is_named == [True, False]
