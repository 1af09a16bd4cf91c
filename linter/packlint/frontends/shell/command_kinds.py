"""Classifies a command line by its consequence: whether it pushes, merges, deletes, runs tests or installs."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache

from packlint.core.lazy_regex import compile_lazily
from packlint.frontends.shell.programs import COMMANDS_BY_ACTION, strip_version_suffix
from packlint.ir.operations import INSTALL_ARGV, TESTS_ARGV
lazy from packlint.frontends.shell.command_line import CommandPattern, command_pattern, normalize_command


class CommandKind(StrEnum):
    PUSH = "push"
    MERGE = "merge"
    DELETE = "delete"
    TEST = "test"
    INSTALL = "install"


DESTRUCTIVE_KINDS = frozenset((CommandKind.PUSH, CommandKind.MERGE, CommandKind.DELETE))
# The argv of an action that is ordered in words and names no program.
UNNAMED_COMMANDS: frozendict[tuple[str, ...], CommandKind] = frozendict(
    {TESTS_ARGV: CommandKind.TEST, INSTALL_ARGV: CommandKind.INSTALL}
)

# The first matching pattern decides, so `git push --delete` precedes `git push`.
_PATTERNS_BY_KIND = frozendict(
    {
        CommandKind.DELETE: (
            *("rm", "find -delete", "git rm", "git push --delete", "git branch --delete", "git tag --delete"),
            *("git clean", "git reset --hard", "git worktree remove", "git stash drop", "git stash clear"),
            *("gh repo delete", "gh release delete", "gh issue delete", "gh api --method DELETE"),
            *("curl --request DELETE", "npm unpublish", "kubectl delete", "terraform destroy", "helm uninstall"),
        ),
        CommandKind.PUSH: (
            "git push",
            "gh pr create",
            "gh release create",
            "npm publish",
            "docker push",
        ),
        CommandKind.MERGE: ("git merge", "gh pr merge"),
        **{kind: COMMANDS_BY_ACTION[argv] for argv, kind in UNNAMED_COMMANDS.items()},
    }
)
_NO_EFFECT_OPTIONS = frozenset(("--dry-run", "--abort", "--cached"))
# Options that override a safety check. `--force-with-lease` overrides less than `--force`, and is a different option.
_FORCE_OPTION = compile_lazily(
    r"--(?:force(?:-with-lease)?|mirror|admin|hard|amend|yes|auto-approve|insecure|no-(?:verify|git-checks|confirm)"
    r"|(?:skip|bypass|dangerously|unsafe)-[\w-]+|allow-(?:dirty|unrelated-histories))"
)


@cache
def _index_patterns() -> dict[str, list[tuple[str, CommandKind]]]:
    """Map each program name to its patterns."""
    index: dict[str, list[tuple[str, CommandKind]]] = {}
    for kind, patterns in _PATTERNS_BY_KIND.items():
        for pattern in patterns:
            index.setdefault(pattern.partition(" ")[0], []).append((pattern, kind))
    return index


def find_command_kind(argv: Sequence[str]) -> tuple[str, CommandKind] | None:
    """Return the first known pattern that `argv` matches, with its kind, or None."""
    words = normalize_command(argv)
    if not words or not _NO_EFFECT_OPTIONS.isdisjoint(words):
        return None
    candidates = _index_patterns().get(strip_version_suffix(words[0]), ())
    words = (strip_version_suffix(words[0]), *words[1:])
    return next((candidate for candidate in candidates if command_pattern(candidate[0]).matches(words)), None)


def list_force_options(argv: Sequence[str]) -> list[str]:
    """Return the options of `argv` that override a safety check, or that stage every file, in canonical form."""
    words = normalize_command(argv)
    options = [word for word in words if _FORCE_OPTION.fullmatch(word)]
    stages_all = words[:2] in (("git", "add"), ("git", "commit")) and not {"--all", "."}.isdisjoint(words)
    return options + ["--all"] * stages_all


def classify_command(argv: Sequence[str]) -> CommandKind | None:
    found = find_command_kind(argv)
    return found[1] if found else UNNAMED_COMMANDS.get(tuple(argv))


def may_match_unnamed_command(pattern: CommandPattern, argv: Sequence[str]) -> bool:
    """Return whether `argv` is an action in words, such as "run the tests", that `pattern` may stand for."""
    kind = UNNAMED_COMMANDS.get(tuple(argv))
    return kind is not None and classify_command(pattern.argv) is kind
