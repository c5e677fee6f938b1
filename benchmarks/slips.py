"""Judges merged commits, and each again with a slip planted in it.

Usage: python -m benchmarks.slips CASES ROWS.jsonl [--only NAME ...]
Each folder in CASES has case.json, with a clone's `repo`, a `commit` and its `goal`, and
slipped.patch, which applies to that commit's parent. A row has the findings that only the slipped
patch gets. Whether one of them points at the slip is for a reader to say. It resumes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.rows import add_row
from ratchet.contracts.runs import Report


def _verify(repo: Path, *arguments: str) -> Report:
    command = [str(Path(sys.executable).with_name("agent")), "verify", *arguments, "--json"]
    return Report.model_validate_json(subprocess.run(command, cwd=repo, capture_output=True).stdout)


def _findings(report: Report) -> list[str]:
    risks = [risk.text for risk in report.review.risks] if report.review else []
    return [*risks, *(c.text for c in report.concerns if c.text.rstrip(".") not in risks)]


def _committed(clone: Path, parent: str, patch: Path, work: Path) -> str:
    """On no branch, and with the clone's files left as they are."""

    def git(*arguments: str) -> str:
        command = [
            "git",
            "-c",
            "user.name=Ratchet",
            "-c",
            "user.email=ratchet@localhost",
            *arguments,
        ]
        env = {**os.environ, "GIT_INDEX_FILE": str(work / "index")}
        return subprocess.check_output(command, cwd=clone, env=env, text=True).strip()

    git("read-tree", parent)
    git("apply", "--cached", str(patch))
    return git("commit-tree", git("write-tree"), "-p", parent, "-m", "With a slip")


def judged(folder: Path, work: Path) -> dict[str, object]:
    case = json.loads((folder / "case.json").read_text())
    clone, goal, commit = Path(case["repo"]), f"--goal={case['goal']}", case["commit"]
    merged = _verify(clone, goal, f"--commit={commit}")
    # Only a commit that needs a person can owe that to the checks beyond the tests.
    is_doubted = merged.verdict == "needs_review"
    quick = _verify(clone, goal, f"--commit={commit}", "--quick") if is_doubted else merged
    planted = _committed(clone, f"{commit}^", folder / "slipped.patch", work)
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
    args.rows.touch()
    done = {json.loads(line)["case"] for line in args.rows.read_text().splitlines()}
    for folder in sorted(file.parent for file in args.cases.resolve().glob("*/case.json")):
        if folder.name not in done and (not args.only or folder.name in args.only):
            with tempfile.TemporaryDirectory() as work:
                add_row(args.rows, {"case": folder.name, **judged(folder, Path(work))})


if __name__ == "__main__":
    main()
