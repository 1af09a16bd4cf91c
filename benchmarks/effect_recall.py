"""Measure the recall and precision of effect extraction against labelled prompts.

    python benchmarks/effect_recall.py benchmarks/labels/development.jsonl /tmp/checkouts --clone --errors

An effect is a (type, target) pair of one prompt, counted once. benchmarks/labels/README.md defines the labels and
the normalisation. `--clone` fetches each missing repository from GitHub at its pinned commit.
"""

import argparse
import json
import posixpath
import subprocess
import sys
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from packlint.analysis.linker import Step
from packlint.analysis.package import Package
from packlint.analysis.workspace import open_package_with_contract
from packlint.core.file_types import SCRIPT_SUFFIXES
from packlint.frontends.shell import programs
from packlint.frontends.shell.command_line import find_program_indexes, get_program_name
from packlint.ir.facts import Effect
from packlint.ir.instruction import SyntaxKind
from packlint.project.discovery import discover_packages
from packlint.project.document import Document
from packlint.project.location import MARKETPLACE
from packlint.vfs.disk import DiskFileSystem

EFFECT_TYPES = ("read", "write", "run", "call")
# The labels omit shell builtins other than `pwd`.
BUILTINS = frozenset(
    """. : [ [[ alias break cd command continue declare disown echo eval exit export false kill local popd printf pushd
    read return set shift source test trap true type umask unset wait""".split()  # noqa: SIM905
)
PROGRAMS_WITH_SUBCOMMAND = frozenset(
    ("git", "gh", "npm", "pnpm", "yarn", "cargo", "go", "docker", "kubectl", "uv", "pip")
)
GLOBAL_OPTIONS_WITH_VALUE = frozenset(("-C", "-c", "-R", "-n", "--repo", "--prefix", "--filter", "--namespace"))
LABELLED_ACTIONS = frozenset(("git commit", "git push", "git merge", "gh pr"))

type EffectKey = tuple[str, str]


class Outcome(NamedTuple):
    """One labelled or reported effect."""

    location: str
    language: str
    type: str
    target: str
    is_labelled: bool
    is_certain: bool
    is_possible: bool


def list_command_spellings(argv: Sequence[str]) -> list[str]:
    """Return each form that a `run` label may have for `argv`, the conventional one first. A builtin has none."""
    if argv[0] in BUILTINS:
        return []
    all_indexes = find_program_indexes(argv)
    wrappers = [argv[index] for index in all_indexes if argv[index] in programs.WRAPPERS]
    indexes = [index for index in all_indexes if argv[index] not in programs.WRAPPERS]
    if not indexes:
        return wrappers
    program, arguments = get_program_name(argv[indexes[0]]), argv[indexes[0] + 1 :]
    pairs = zip(["", *arguments], arguments, strict=False)
    operands = [word for before, word in pairs if word[:1] != "-" and before not in GLOBAL_OPTIONS_WITH_VALUE]
    if program in PROGRAMS_WITH_SUBCOMMAND:
        return [" ".join([program, *operands[:1]]), *wrappers]
    if program in programs.PACKAGE_EXECUTORS and operands:
        return [program, f"{program} {get_program_name(operands[0]).partition('@')[0]}", *wrappers]
    if (programs.is_interpreter(program) or "$" in program) and program != "bun" and len(indexes) > 1:
        return [f"{program} {get_program_name(argv[indexes[1]])}", program, *wrappers]
    return [program, *wrappers]


def normalize_target(effect_type: str, target: str) -> EffectKey:
    if effect_type == "run":  # a script is the same effect with or without its interpreter
        target = target.rpartition(" ")[2] if target.endswith(SCRIPT_SUFFIXES) else target.removesuffix(".exe")
    return effect_type, target.lstrip("/@$") if effect_type == "call" else target.removeprefix("./")


def compute_effect_keys(effect: Effect, labels: Container[EffectKey]) -> list[EffectKey]:
    """Return the keys of `effect` that are in `labels`, or else its conventional key. An unlabelled kind has none."""
    if effect.type == "run":
        commands = list_command_spellings(effect.argv)
        keys = [
            normalize_target("run", command)
            for command in commands
            if effect.via != SyntaxKind.ACTION or command in LABELLED_ACTIONS
        ]
        return [key for key in keys if key in labels] or keys[:1]
    is_covered = effect.type in EFFECT_TYPES and bool(posixpath.basename(effect.target))
    return [normalize_target(effect.type, effect.target)] if is_covered else []


@contextmanager
def open_prompt(checkout: Path, relative_path: str) -> Iterator[tuple[Package, Document]]:
    file_system, path = DiskFileSystem(str(checkout)), str(checkout / relative_path)
    location = next(location for location in discover_packages(file_system, path) if location.kind != MARKETPLACE)
    with open_package_with_contract(file_system, location, None, None) as package:
        yield package, package.get_document(path)


def extract_steps(checkout: Path, relative_path: str) -> list[Step]:
    """Return the possible steps that the prompt itself contains, without those of the references that it reads."""
    with open_prompt(checkout, relative_path) as (package, prompt):
        steps = package.flow(prompt, include_doubtful=True)
        return [step for step in steps if not step.parent_read]


def iter_outcomes(prompt: dict[str, Any], checkout: Path) -> Iterator[Outcome]:
    # Of two labels with one key, an unambiguous one counts.
    ordered_labels = sorted(prompt["effects"], key=lambda label: not label.get("ambiguous"))
    labels = {normalize_target(label["type"], label["target"]): label for label in ordered_labels}
    certain_lines: dict[EffectKey, int] = {}
    possible: set[EffectKey] = set()
    for step in extract_steps(checkout, prompt["path"]):
        for key in compute_effect_keys(step.effect, labels):
            possible.add(key)
            if step.is_certain:
                certain_lines.setdefault(key, step.line)
    for key in labels | certain_lines:
        label = labels.get(key)
        if not (label and label.get("ambiguous")):
            location = f"{checkout / prompt['path']}:{label['line'] if label else certain_lines[key]}"
            yield Outcome(location, prompt["language"], *key, bool(label), key in certain_lines, key in possible)


def clone_repository(repository: str, commit: str, checkout: Path) -> None:
    """Fetch `commit` into a temporary directory, so that a failed fetch leaves no `checkout`."""
    staging = checkout.with_name(f"{checkout.name}.partial")
    subprocess.run(["git", "init", "--quiet", staging], check=True)
    fetch = ["fetch", "--quiet", "--depth=1", f"https://github.com/{repository}.git", commit]
    for arguments in (fetch, ["checkout", "--quiet", "FETCH_HEAD"]):
        subprocess.run(["git", "-C", staging, *arguments], check=True)
    staging.rename(checkout)


def ensure_checkout(record: dict[str, Any], directory: Path, *, may_clone: bool) -> Path:
    """Return the checkout in `directory` of the repository and commit of `record`."""
    checkout: Path = directory.resolve() / record["repository"].replace("/", "+")
    if not checkout.exists():
        if not may_clone:
            sys.exit(f"{checkout} does not exist; pass --clone to fetch it")
        clone_repository(record["repository"], record["commit"], checkout)
    return checkout.resolve()


def format_ratio(numerator: int, denominator: int) -> str:
    return f"{numerator / denominator:.1%} ({numerator}/{denominator})" if denominator else "-"


def print_scores(outcomes: list[Outcome]) -> None:
    groups = {"all": outcomes}
    groups |= {name: [outcome for outcome in outcomes if outcome.type == name] for name in EFFECT_TYPES}
    for language in sorted({outcome.language for outcome in outcomes}):
        groups[language] = [outcome for outcome in outcomes if outcome.language == language]
    print(f"{'':6}{'recall':>20}{'precision':>20}{'possible recall':>20}")
    for name, group in groups.items():
        labelled = [outcome for outcome in group if outcome.is_labelled]
        hit_count = sum(outcome.is_certain for outcome in labelled)
        recall = format_ratio(hit_count, len(labelled))
        precision = format_ratio(hit_count, sum(outcome.is_certain for outcome in group))
        possible_recall = format_ratio(sum(outcome.is_possible for outcome in labelled), len(labelled))
        print(f"{name:6}{recall:>20}{precision:>20}{possible_recall:>20}")


def print_errors(outcomes: list[Outcome]) -> None:
    for outcome in outcomes:
        if outcome.is_labelled != outcome.is_certain:
            verdict = "false" if outcome.is_certain else "doubtful" if outcome.is_possible else "missed"
            print(f"{outcome.location}: {verdict} {outcome.type} {outcome.target}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, help="a JSON Lines file with one labelled prompt per line")
    parser.add_argument("checkouts", type=Path, help="a directory with each repository at OWNER+NAME")
    parser.add_argument("--clone", action="store_true", help="fetch the missing repositories")
    parser.add_argument("--errors", action="store_true", help="print each miss and each false report")
    arguments = parser.parse_args()
    outcomes: list[Outcome] = []
    for prompt in map(json.loads, arguments.labels.read_text().splitlines()):
        outcomes += iter_outcomes(prompt, ensure_checkout(prompt, arguments.checkouts, may_clone=arguments.clone))
    if arguments.errors:
        print_errors(outcomes)
    print_scores(outcomes)


if __name__ == "__main__":
    main()
