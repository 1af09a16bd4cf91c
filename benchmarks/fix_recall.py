"""Measure how many fix commits repair a break that packlint reports.

    python benchmarks/fix_recall.py benchmarks/labels/fix_commits.jsonl /tmp/clones --clone

A commit counts if an error or a warning in one of its `paths` is on its parent and gone on the commit itself. Each such
rule is printed with one message: read it to confirm that it is about the commit's break.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from packlint.api import Severity, UsageError, check

type Issue = dict[str, Any]


def run_git(*arguments: str | Path) -> None:
    subprocess.run(["git", *arguments], check=True)


def check_revision(work_tree: Path, revision: str, paths: list[str]) -> list[Issue]:
    """Check out `revision` in `work_tree`, and return the errors and warnings in `paths`."""
    run_git("-C", work_tree, "checkout", "--quiet", "--force", "--detach", revision)
    targets = {str(work_tree / path) for path in paths if (work_tree / path).exists()}
    try:
        issues = check(work_tree).issues
    except UsageError:  # the revision has no package
        return []
    if crash := next((issue for issue in issues if issue["code"] == "crash"), None):
        sys.exit(f"{revision}: {crash['message']}")
    return [issue for issue in issues if issue["path"] in targets and issue["severity"] != Severity.INFO]


def find_fixed_issues(before: list[Issue], after: list[Issue]) -> dict[str, Issue]:
    """Return one issue for each rule that has fewer issues in some file in `after`, by rule id.

    An issue that only moves, or whose message changes, is not fixed.
    """
    counts = Counter((issue["path"], issue["code"]) for issue in before)
    counts.subtract((issue["path"], issue["code"]) for issue in after)
    remaining_messages = {issue["message"] for issue in after}
    # The last issue of a rule wins, so those whose message is gone are sorted last.
    ordered = sorted(before, key=lambda issue: issue["message"] not in remaining_messages)
    return {issue["code"]: issue for issue in ordered if counts[issue["path"], issue["code"]] > 0}


def score_commit(label: dict[str, Any], work_tree: Path) -> bool:
    """Print the result for `label`, and return whether its commit counts."""
    before = check_revision(work_tree, f"{label['commit']}^", label["paths"])
    fixed = find_fixed_issues(before, check_revision(work_tree, label["commit"], label["paths"]) if before else [])
    print(f"{'caught' if fixed else 'missed'} {label['repository']} {label['commit'][:8]} {label['kind']}", flush=True)
    for code, issue in fixed.items():
        print(f"    {code}: {Path(issue['path']).relative_to(work_tree)}:{issue['line']}: {issue['message']}")
    return bool(fixed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, help="a JSON Lines file with one fix commit per line")
    parser.add_argument("clones", type=Path, help="a directory with each repository's clone at OWNER+NAME; only read")
    parser.add_argument("--clone", action="store_true", help="clone the missing repositories from GitHub")
    arguments = parser.parse_args()
    results: dict[str, list[bool]] = {}
    with tempfile.TemporaryDirectory() as temporary_directory:
        for label in map(json.loads, arguments.labels.read_text().splitlines()):
            clone = arguments.clones / label["repository"].replace("/", "+")
            if not clone.exists():
                if not arguments.clone:
                    sys.exit(f"{clone} does not exist; pass --clone to fetch it")
                run_git("clone", "--quiet", "--bare", f"https://github.com/{label['repository']}.git", clone)
            work_tree = Path(temporary_directory).resolve() / clone.name
            if not work_tree.exists():
                run_git("clone", "--quiet", "--shared", "--no-checkout", clone, work_tree)
            results.setdefault(label["split"], []).append(score_commit(label, work_tree))
    for split, outcomes in results.items():
        print(f"{split}: {sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.0%})")


if __name__ == "__main__":
    main()
