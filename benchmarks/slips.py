"""Judges merged commits, and each again with a slip planted in it.

Usage: python -m benchmarks.slips CASES ROWS.jsonl [--only NAME ...]
Each folder in CASES has case.json, with a clone's `repo`, a `commit` and its `goal`, and
slipped.patch, which applies to that commit's parent. A row has the findings that only the slipped
patch gets. Whether one of them points at the slip is for a reader to say. It resumes.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.rows import add_row, remaining_folders
from ratchet.contracts.runs import Report
from ratchet.git.command import Git
from ratchet.git.patches import commit_tree, tree_with


def _verify(repo: Path, *arguments: str) -> Report:
    command = [str(Path(sys.executable).with_name("agent")), "verify", *arguments, "--json"]
    return Report.model_validate_json(subprocess.run(command, cwd=repo, capture_output=True).stdout)


def _findings(report: Report) -> list[str]:
    risks = [risk.text for risk in report.review.risks] if report.review else []
    return [*risks, *(c.text for c in report.concerns if c.text.rstrip(".") not in risks)]


def _committed(clone: Path, parent: str, patch: Path) -> str:
    """On no branch, and with the clone's files left as they are."""
    git = Git(clone)
    return commit_tree(git, parent, tree_with(git, parent, patch.read_bytes()), "With a slip\n")


def judged(folder: Path) -> dict[str, object]:
    case = json.loads((folder / "case.json").read_text())
    clone, goal, commit = Path(case["repo"]), f"--goal={case['goal']}", case["commit"]
    merged = _verify(clone, goal, f"--commit={commit}")
    # Only a commit that needs a person can owe that to the checks beyond the tests.
    is_doubted = merged.verdict == "needs_review"
    quick = _verify(clone, goal, f"--commit={commit}", "--quick") if is_doubted else merged
    planted = _committed(clone, f"{commit}^", folder / "slipped.patch")
    slipped = _verify(clone, goal, f"--commit={planted}")
    return {
        "quick": quick.verdict,
        "merged": merged.verdict,
        "findings": len(_findings(merged)),
        "slipped": slipped.verdict,
        "onlySlipped": [text for text in _findings(slipped) if text not in _findings(merged)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("rows", type=Path)
    parser.add_argument("--only", nargs="+")
    args = parser.parse_args()
    for folder in remaining_folders(args.rows, "case", args.cases, "case.json", args.only):
        add_row(args.rows, {"case": folder.name, **judged(folder)})


if __name__ == "__main__":
    main()
